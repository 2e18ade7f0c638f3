"""The cheapest one-to-one matching on a sparse graph, by shortest augmenting paths."""

from typing import NamedTuple

import numpy as np

from radar_envs.compiled.jit import compiled
from radar_envs.compiled.records import Array, Record, Records, f8, flag, i4, zeros

UNMATCHED = -1


class Row(Record):
    first_edge: i4
    end_edge: i4
    column: i4
    cost: f8


class Edge(Record):
    column: i4
    cost: f8


class Column(Record):
    row: i4
    via_row: i4
    price: f8
    distance: f8
    via_cost: f8
    settled: flag
    reached: flag


class Matching(NamedTuple):
    """Call `open_row` for each row in turn, `add_edge` for its edges, then `solve`."""

    rows: Records[Row]
    edges: Records[Edge]
    columns: Records[Column]
    reached: Array


def allocate_matching(size: int, n_edges: int) -> Matching:
    rows, columns = zeros(size, Row), zeros(size, Column)
    reached = np.zeros(size, np.int32)
    return Matching(rows, zeros(n_edges, Edge), columns, reached)


@compiled
def open_row(matching: Matching, row: int) -> None:
    first_edge = matching.rows[row - 1].end_edge if row else 0
    matching.rows[row].first_edge = matching.rows[row].end_edge = first_edge


@compiled
def add_edge(matching: Matching, row: int, column: int, cost: float) -> None:
    edge = matching.edges[matching.rows[row].end_edge]
    edge.column, edge.cost = column, cost
    matching.rows[row].end_edge += 1


@compiled
def solve(matching: Matching, n_rows: int, n_columns: int, unmatched_cost: float) -> None:
    """Set each row's `column` and `cost`. A row left `UNMATCHED` pays `unmatched_cost`."""
    rows, edges, columns, reached = matching
    for column in columns[:n_columns]:
        column.row, column.price, column.settled, column.reached = UNMATCHED, 0.0, False, False
    for start in range(n_rows):
        rows[start].column = UNMATCHED
        row, distance, n_reached = start, 0.0, 0
        give_up_row, give_up_distance = start, unmatched_cost
        while True:
            for edge in edges[rows[row].first_edge : rows[row].end_edge]:
                column = columns[edge.column]
                through = distance + edge.cost + column.price
                if not column.reached:
                    column.reached, reached[n_reached] = True, edge.column
                    n_reached += 1
                elif column.settled or through >= column.distance:
                    continue
                column.distance, column.via_row, column.via_cost = through, row, edge.cost
            nearest, length = UNMATCHED, give_up_distance
            for index in reached[:n_reached]:
                if not columns[index].settled and columns[index].distance < length:
                    nearest, length = index, columns[index].distance
            if nearest == UNMATCHED or columns[nearest].row == UNMATCHED:
                break
            columns[nearest].settled = True
            row = columns[nearest].row
            distance = length - rows[row].cost - columns[nearest].price
            if distance + unmatched_cost < give_up_distance:
                give_up_row, give_up_distance = row, distance + unmatched_cost

        for index in reached[:n_reached]:
            column = columns[index]
            if column.settled:
                column.price += length - column.distance
            column.settled = column.reached = False
        if nearest == UNMATCHED:
            nearest, rows[give_up_row].column = rows[give_up_row].column, UNMATCHED
        while nearest != UNMATCHED:
            column = columns[nearest]
            column.row = column.via_row
            moved = rows[column.row]
            moved.column, moved.cost, nearest = nearest, column.via_cost, moved.column
