"""The sum of an expression of 38 operations over three columns with nulls, inside a query engine."""

import math
import subprocess

from bench.extension import connect
from bench.library import Library
from bench.race import RUNS, Peer, Race, scaled, time_best

ROWS = 20_000_000


def polynomial(column: str, step: float, spell: str) -> str:
    text = spell.format(step)
    for power in range(2, 8):
        text = f"({text} * {column} + {spell.format(step * power)})"
    return text


def expression(spell: str) -> str:
    """The same as in arrow_workload.cpp. `spell` is how a language writes a double."""
    return f"{polynomial('x', 0.5, spell)} * {polynomial('y', 0.25, spell)} / {polynomial('z', 0.125, spell)}"


def in_duckdb(is_aggregate: bool, library: Library, scale: float) -> Race:
    connection = connect(library)
    draw = "CASE WHEN random() >= 0.01 THEN random() END"
    connection.execute(
        f"CREATE TABLE t AS SELECT {draw} AS x, {draw} AS y, {draw} AS z FROM range({scaled(ROWS, scale)})"
    )

    def total(selected: str) -> float:
        return float(connection.execute(f"SELECT {selected} FROM t").fetchone()[0])

    if is_aggregate:
        body = f"sum(map(zip(a, b, c), |r| let x = r.$0; let y = r.$1; let z = r.$2; {expression('{}')}))"
        selected = f"spotweld_agg_double('|a: vec[f64?], b: vec[f64?], c: vec[f64?]| {body}', x, y, z)"
    else:
        selected = f"sum(spotweld_double('|x: f64, y: f64, z: f64| {expression('{}')}', x, y, z))"
    milliseconds, ours = time_best(lambda: total(selected))
    result = Race(milliseconds)
    with result.against("DuckDB") as peer:
        peer.expect(math.isclose(ours, peer.time(lambda: total(f"sum({expression('{}::DOUBLE')})"))))
    return result


def in_acero(peer_name: str, library: Library, scale: float) -> Race:
    return in_program(peer_name, library.built("bench/spotweld_bench_arrow"), scaled(ROWS, scale))


def first_batch(measure: str, count: int, library: Library, scale: float) -> Race:
    """A new query of so many operators or columns, on 4,096 rows."""
    return in_program(
        "Gandiva", library.built("bench/spotweld_bench_first_batch"), measure, scaled(count, scale)
    )


def in_program(peer_name: str, *arguments: object) -> Race:
    command = [*map(str, arguments), str(RUNS)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    lines = (line.split() for line in done.stdout.splitlines())
    found = {name: (float(milliseconds), float(total)) for name, milliseconds, total in lines}
    peer = Peer(peer_name, found[peer_name][0])
    peer.expect(math.isclose(found["Spotweld"][1], found[peer_name][1]))
    return Race(found["Spotweld"][0], [peer])
