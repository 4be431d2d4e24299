"""Eight programs in plain NumPy. They run unchanged on lazy arrays, and change none of their arguments."""

from typing import Any

import numpy as np


def heat(u: Any, steps: int = 20) -> Any:
    """Explicit steps of the heat equation in a cube, whose faces are held."""
    u = u.copy()
    for _ in range(steps):
        u[1:-1, 1:-1, 1:-1] += 0.125 * (
            u[2:, 1:-1, 1:-1]
            + u[:-2, 1:-1, 1:-1]
            + u[1:-1, 2:, 1:-1]
            + u[1:-1, :-2, 1:-1]
            + u[1:-1, 1:-1, 2:]
            + u[1:-1, 1:-1, :-2]
            - 6 * u[1:-1, 1:-1, 1:-1]
        )
    return u


def jacobi(source: Any, steps: int = 50) -> Any:
    """Jacobi's iteration for Poisson's equation on a square."""
    u = np.zeros_like(source)
    u[0] = 1
    for _ in range(steps):
        u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - source[1:-1, 1:-1])
    return u


def softmax(x: Any) -> Any:
    e = np.exp(x - np.max(x, axis=-1, keepdims=True))
    return e / np.sum(e, axis=-1, keepdims=True)


def layer_norm(x: Any, gain: Any, bias: Any) -> Any:
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5) * gain + bias


def k_means(points: Any, count: int = 10, steps: int = 5) -> Any:
    centres = points[:count]
    for _ in range(steps):
        labels = ((points[:, None, :] - centres[None, :, :]) ** 2).sum(axis=2).argmin(axis=1)
        members = (labels[:, None] == np.arange(count)).astype(points.dtype)
        centres = members.T @ points / np.maximum(members.sum(axis=0), 1)[:, None]
    return centres


def n_body(position: Any, velocity: Any, mass: Any, steps: int = 3, dt: float = 0.01) -> Any:
    position, velocity = position.copy(), velocity.copy()
    for _ in range(steps):
        apart = position[None, :, :] - position[:, None, :]
        pull = mass / ((apart**2).sum(axis=-1) + 0.01) ** 1.5
        velocity += dt * (apart * pull[:, :, None]).sum(axis=1)
        position += dt * velocity
    return position


def mlp(x: Any, w1: Any, b1: Any, w2: Any, b2: Any, w3: Any, b3: Any) -> Any:
    hidden = np.maximum(x @ w1 + b1, 0)
    hidden = np.tanh(hidden @ w2 + b2)
    logits = hidden @ w3 + b3
    e = np.exp(logits - logits.max(axis=1, keepdims=True))
    return e / e.sum(axis=1, keepdims=True)


def diffusion(field: Any, coefficient: Any) -> Any:
    """Fourth-order horizontal diffusion with limited fluxes, as in weather models. Height is axis 2."""
    laplacian = 4 * field[1:-1, 1:-1] - (
        field[2:, 1:-1] + field[:-2, 1:-1] + field[1:-1, 2:] + field[1:-1, :-2]
    )
    east = laplacian[1:, 1:-1] - laplacian[:-1, 1:-1]
    east = np.where(east * (field[2:-1, 2:-2] - field[1:-2, 2:-2]) > 0, 0, east)
    north = laplacian[1:-1, 1:] - laplacian[1:-1, :-1]
    north = np.where(north * (field[2:-2, 2:-1] - field[2:-2, 1:-2]) > 0, 0, north)
    return field[2:-2, 2:-2] - coefficient[2:-2, 2:-2] * (east[1:] - east[:-1] + north[:, 1:] - north[:, :-1])
