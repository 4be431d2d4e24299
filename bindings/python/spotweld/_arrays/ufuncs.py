"""Which operation each of NumPy's ufuncs is. NumPy itself chooses the types that it computes in."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _core
from .._core import Node, Tensor, Type, number_tensor
from .._interchange.inputs import array_term
from .._interchange.values import scalar
from .._lazy import Lazy
from .._terms import Term, cast_term, combined, each_element, each_element_with_nulls
from .._types import (
    HALF,
    NAN_ORIGIN,
    DType,
    dtype_of,
    has_own_rules,
    item_of,
    stored_dtype,
    type_named,
    type_of,
)
from ..errors import TypeMismatchError
from . import logical
from .logical import COMPARISONS

_MATHS = "sqrt exp expm1 log log1p log2 log10 sin cos tan sinh cosh tanh cbrt"

# For each function, its text by the kinds of its operands `a` and `b`, whose type is {T}.
_BODIES: dict[str, dict[str, str]] = {
    **{name: {"f": f"{name}(a)"} for name in _MATHS.split()},
    **{f"arc{name}": {"f": f"a{name}(a)"} for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{name: {"biuf": f"a {sign} b"} for name, sign in COMPARISONS.items()},
    "add": {"b": "a | b", "iuf": "a + b"},
    "subtract": {"iuf": "a - b"},
    "multiply": {"b": "a & b", "iuf": "a * b"},
    "divide": {"f": "a / b"},
    "floor_divide": {"iuf": "floordiv(a, b)"},
    "remainder": {"iuf": "floormod(a, b)"},
    "fmod": {"iuf": "fmod(a, b)"},
    "power": {"iu": "intpow(a, b)", "f": "pow(a, b)"},
    "float_power": {"f": "pow(a, b)"},
    "square": {"iuf": "a * a"},
    "reciprocal": {"iu": "if(a == {T}(0), a, {T}(1) / a)", "f": "{T}(1) / a"},
    "exp2": {"f": "pow({T}(2), a)"},
    "negative": {"iuf": "-a"},
    "positive": {"iuf": "a"},
    "absolute": {"bu": "a", "if": "abs(a)"},
    "fabs": {"f": "abs(a)"},
    "sign": {"iuf": "sign(a)"},
    "signbit": {"f": "signbit(a)"},
    "copysign": {"f": "copysign(a, b)"},
    "floor": {"biu": "a", "f": "floor(a)"},
    "ceil": {"biu": "a", "f": "ceil(a)"},
    "trunc": {"biu": "a", "f": "trunc(a)"},
    "rint": {"f": "rint(a)"},
    "minimum": {"b": "a & b", "iuf": "min(a, b)"},
    "maximum": {"b": "a | b", "iuf": "max(a, b)"},
    "fmin": {"b": "a & b", "iuf": "fmin(a, b)"},
    "fmax": {"b": "a | b", "iuf": "fmax(a, b)"},
    "isnan": {"biuf": "isnan(a)"},
    "isinf": {"biuf": "isinf(a)"},
    "isfinite": {"biuf": "isfinite(a)"},
    "logical_and": {"biuf": "bool(a) & bool(b)"},
    "logical_or": {"biuf": "bool(a) | bool(b)"},
    "logical_xor": {"biuf": "bool(a) ^ bool(b)"},
    "logical_not": {"biuf": "!bool(a)"},
    "bitwise_and": {"biu": "a & b"},
    "bitwise_or": {"biu": "a | b"},
    "bitwise_xor": {"biu": "a ^ b"},
    "invert": {"biu": "!a"},
    "left_shift": {"iu": "left_shift(a, b)"},
    "right_shift": {"iu": "right_shift(a, b)"},
    **{name: {"f": "radians(a)"} for name in ("deg2rad", "radians")},
    **{name: {"f": "degrees(a)"} for name in ("rad2deg", "degrees")},
    "hypot": {"f": "hypot(a, b)"},
    "arctan2": {"f": "atan2(a, b)"},
    **{name: {"f": f"{name}(a, b)"} for name in ("logaddexp", "logaddexp2", "heaviside", "nextafter")},
    "spacing": {"f": "nextafter(a, if(a < {T}(0), {T}(-inf), {T}(inf))) - a"},
    "ldexp": {"f": "ldexp(a, i64(y))"},
    **{name: {"iu": f"{name}(a, b)"} for name in ("gcd", "lcm")},
    "bitwise_count": {"iu": "bitwise_count(a)"},
    "conjugate": {"iuf": "a"},
}
# As in SQL, a null does not always give null in these.
_THREE_VALUED = ("logical_and", "logical_or", "bitwise_and", "bitwise_or")
# What these give for a null that was a NaN in pandas.
_OF_NAN = {"isnan": "true", "isinf": "false", "isfinite": "false"}

# As in NumPy, these exponents are not left to `pow`.
_POWERS = {2: "a * a", 0.5: "sqrt(a)", -1: "{T}(1) / a"}


def is_weak(operand: object) -> bool:
    """Whether it takes the type of the other operands."""
    return type(operand) in (int, float)


# For a ufunc and operands that are plain numbers: its name, its IR text, and the types of its parameters.
_RESOLVED: dict[tuple[object, ...], tuple[str, str, list[Type]]] = {}
_POWER = np.power


def apply(ufunc: np.ufunc, operands: Sequence[Any], dtype: DType | None = None) -> Term:
    """`dtype` is the result's, as in NumPy."""
    terms: list[Term | None] = []
    # It has all that `_resolve` looks at in plain operands, unless a weak one does not fit its type.
    key: tuple[object, ...] = (ufunc,)
    for one in operands:
        if type(one) is float or type(one) is int:
            terms.append(None)
            key += (type(one), ufunc is _POWER and _POWERS.get(one))
        else:
            terms.append(term := one._term if isinstance(one, Lazy) else array_term(one))
            key += (term.plain_kind,)
    if dtype is None and (resolved := _RESOLVED.get(key)):
        name, function, types = resolved
        tensors: list[Tensor] = []
        for given in terms:
            tensor = given.tensor if given else number_tensor(operands[len(tensors)], types[len(tensors)])
            if tensor is None:
                break
            tensors.append(tensor)
        else:
            return Term.of(Tensor.each(name, tensors, function))
    return _resolve(ufunc, operands, terms, dtype, key if dtype is None and -1 not in key else None)


def _function_text(body: str, kind: Type, types: Sequence[Type]) -> str:
    """`body` as a function of values of those types, which it converts to `kind`."""
    parameters, casts = [], ""
    for to, of, own in zip("ab", "xy", types, strict=False):
        parameters.append(f"{to if own.is_same(kind) else of}: {own}")
        casts += "" if own.is_same(kind) else f"let {to} = {kind}({of}); "
    return f"|{', '.join(parameters)}| {casts}{body}"


def _resolve(
    ufunc: np.ufunc,
    operands: Sequence[Any],
    terms: Sequence[Term | None],
    dtype: DType | None,
    key: tuple[object, ...] | None,
) -> Term:
    """Chooses the types and the code. With a `key`, later calls need not."""
    name = ufunc.__name__
    if (name not in _BODIES and name != "isnat") or getattr(np, name) is not ufunc:
        raise TypeMismatchError(f"{name}: Spotweld lacks this function; evaluate the operands first")
    if any(term and has_own_rules(term.type) for term in terms):
        return _apply_to_logical(ufunc, operands, terms, dtype)
    given = [
        type(operand) if term is None else dtype_of(term.type)
        for operand, term in zip(operands, terms, strict=True)
    ]
    if any(one is None for one in given):
        return _compare_others(name, [array_term(operand) for operand in operands])
    try:
        *loop, gives = ufunc.resolve_dtypes((*given, None), signature=(*[None] * len(given), dtype))
    except TypeError as error:
        raise TypeMismatchError(f"{name}: {error}") from None
    # Halves are computed with as float32. What NumPy gives as halves of other types stays float32.
    has_halves = HALF in [one for one in given if isinstance(one, np.dtype)]
    if name in ("nextafter", "spacing") and gives == HALF:
        raise TypeMismatchError(f"{name}: Spotweld lacks this function for float16")
    if has_halves:
        with np.errstate(over="ignore"):
            operands = [
                float(HALF.type(one)) if is_weak(one) and kind == HALF else one
                for one, kind in zip(operands, loop, strict=True)
            ]
    loop = [stored_dtype(one) for one in loop]
    if name in COMPARISONS and (exact := _compare_unlike(name, operands, terms, loop)):
        return exact
    body = next((text for kinds, text in _BODIES[name].items() if loop[0].kind in kinds), None)
    if body is None:
        raise TypeMismatchError(f"{name}: Spotweld lacks this function for {loop[0]}")
    if name == "power" and terms[1] is None and (loop[0].kind == "f" or operands[1] == 2):
        body = _POWERS.get(operands[1], body)
    named = {
        letter: term or Term(Node(scalar(bool(one) if kind.kind == "b" else one, kind)), ())
        for letter, one, term, kind in zip("xy", operands, terms, loop, strict=False)
    }
    kind = type_of(loop[0])
    if key is not None:
        types = [item_of(term.type) for term in named.values()]
        function = _function_text(body.format(T=kind), kind, types)
        _RESOLVED[key] = name, function, types
        return Term.of(Tensor.each(name, [term.tensor for term in named.values()], function))
    casts = "".join(f"let {to} = {kind}({of}); " for to, of in zip("ab", named, strict=False))
    body = casts + body.format(T=kind)
    if has_halves and gives == HALF:
        body = f"f16(({body}))"
    first = named["x"]
    if name in _OF_NAN and item_of(first.type).is_nullable and _core.reads_origin(first.node, NAN_ORIGIN):
        return each_element_with_nulls(
            name, f"coalesce(x, {_OF_NAN[name]})", x=each_element(name, body, x=first)
        )
    sees_nulls = name in _THREE_VALUED and loop[0].kind == "b"
    return (each_element_with_nulls if sees_nulls else each_element)(name, body, **named)


def _apply_to_logical(
    ufunc: np.ufunc, operands: Sequence[Any], known: Sequence[Term | None], dtype: DType | None
) -> Term:
    terms = [term or logical.operand_term(one) for one, term in zip(operands, known, strict=True)]
    found = logical.apply(ufunc.__name__, terms, list(map(is_weak, operands)))
    if found is not None:
        return (
            found
            if dtype is None
            else combined(ufunc.__name__, [found], lambda node: logical.astype(node, dtype))
        )
    nodes = [logical.plain_values(term.node) for term in terms]
    if all(node.type.is_same(term.type) for node, term in zip(nodes, terms, strict=True)):
        types = " and ".join(str(item_of(node.type)) for node in nodes)
        raise TypeMismatchError(f"{ufunc.__name__}: does not take {types}")
    plain: list[Any] = [
        one if is_weak(one) else Lazy(node, term.shape)
        for one, node, term in zip(operands, nodes, terms, strict=True)
    ]
    return apply(ufunc, plain, dtype)


def _compare_unlike(
    name: str, operands: Sequence[Any], terms: Sequence[Term | None], loop: Sequence[DType]
) -> Term | None:
    """Integers compare by value, even where no type holds both. As in NumPy, bools do not."""
    if loop[0].kind not in "iu" or any(term and dtype_of(term.type) == np.bool for term in terms):
        return None
    limits = np.iinfo(loop[0])
    if any(
        term is None and not limits.min <= one <= limits.max
        for one, term in zip(operands, terms, strict=True)
    ):
        return apply(
            getattr(np, name),
            [
                one if term else math.inf if one > 0 else -math.inf
                for one, term in zip(operands, terms, strict=True)
            ],
        )
    if loop[0] == loop[1]:
        return None
    x, y = map(array_term, operands)
    sign = COMPARISONS[name]
    test, outcome = ("i64(x) < 0L", f"0 {sign} 1") if loop[0].kind == "i" else ("i64(y) < 0L", f"1 {sign} 0")
    return each_element(name, f"if({test}, {outcome}, u64(x) {sign} u64(y))", x=x, y=y)


def _compare_others(name: str, terms: Sequence[Term]) -> Term:
    """Strings and structs have an order, and strings add."""
    types = [item_of(term.type).non_null for term in terms]
    if name in COMPARISONS and types[0].is_same(types[1]):
        return each_element(name, f"x {COMPARISONS[name]} y", x=terms[0], y=terms[1])
    if name == "add" and all(kind.is_string for kind in types):
        return each_element(name, "concat(x, y)", x=terms[0], y=terms[1])
    wanted = "numbers, or values of one type" if name in COMPARISONS else "numbers"
    raise TypeMismatchError(f"{name}: takes {wanted}, not {' and '.join(map(str, types))}")


def promoted(operands: Sequence[Any]) -> list[Term]:
    """The operands, of which those that hold numbers have NumPy's common type.

    None is a null of that type.
    """
    if all(one is None for one in operands):
        raise TypeMismatchError("no operand tells the type of the result")
    terms = {i: array_term(one) for i, one in enumerate(operands) if one is not None and not is_weak(one)}
    dtypes = [dtype_of(term.type) for term in terms.values()]
    if any(has_own_rules(term.type) for term in terms.values()):
        terms |= {i: logical.operand_term(one) for i, one in enumerate(operands) if is_weak(one)}
        nodes = _core.unify([(term.node, is_weak(operands[i])) for i, term in terms.items()])
        terms = {i: Term(node, term.shape) for (i, term), node in zip(terms.items(), nodes, strict=True)}
    elif all(dtype is not None for dtype in dtypes):
        common = np.result_type(*dtypes, *filter(is_weak, operands))
        terms = {i: cast_term(term, type_named(common)) for i, term in terms.items()}
        terms |= {i: Term(Node(scalar(one, common)), ()) for i, one in enumerate(operands) if is_weak(one)}
    else:
        terms |= {i: array_term(one) for i, one in enumerate(operands) if is_weak(one)}
    null = Term(Node(_core.Value.null(item_of(next(iter(terms.values())).type))), ())
    return [terms.get(i, null) for i in range(len(operands))]
