//! Barnes-Hut t-SNE, whose similarities between points are a sparse matrix in compressed rows.

use std::ops::Range;

use crate::dtype::Real;
use crate::ops::prelude::*;
use crate::tensor::dense;
use crate::{memory, parallel};

/// Which pairs of points have a similarity. An edge is an index into `columns`, and into the values.
struct Graph<'a> {
    starts: &'a [i64],
    columns: &'a [i64],
}

impl<'a> Graph<'a> {
    /// The first `rows` rows, whose edges must lead to one of `points`.
    fn new(starts: &'a [i64], columns: &'a [i64], values: &Tensor, rows: usize, points: usize) -> Result<Self> {
        ensure!(starts.len() > rows, "row_starts", "more than {rows} elements", starts.len());
        let used = &starts[..=rows];
        let edges = columns.len().min(values.len());
        let ascending = used[0] >= 0 && used.is_sorted() && used[rows] <= edges as i64;
        ensure!(ascending, "row_starts", "ascending positions from 0 to {edges}", (used[0], used[rows]));
        let targets = &columns[used[0] as usize..used[rows] as usize];
        if let Some(column) = targets.iter().find(|column| !(0..points as i64).contains(column)) {
            return Err(mismatch!("columns", "indices of the {points} point(s)", column));
        }
        Ok(Self { starts: used, columns })
    }

    fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    fn edges_of(&self, row: usize) -> Range<usize> {
        self.starts[row] as usize..self.starts[row + 1] as usize
    }

    /// The row, column and index of every edge.
    fn edges(&self) -> impl Iterator<Item = (usize, usize, usize)> {
        (0..self.rows()).flat_map(move |row| self.edges_of(row).map(move |at| (row, self.columns[at] as usize, at)))
    }
}

fn attract<T: Real>(graph: &Graph, values: &Tensor, points: &Tensor, out: &mut TensorMut) -> Result {
    let [count, width] = points.sizes()?;
    let work = values.len().saturating_mul(width);
    let values = values.values::<T>()?;
    let points = points.values::<T>()?;
    let points = dense::view(&points, [count, width]);
    out.write::<T>(|forces| {
        parallel::rows(forces, width, work, |row, force| {
            force.fill(T::ZERO);
            let point = dense::part(points, row);
            for edge in if row < graph.rows() { graph.edges_of(row) } else { 0..0 } {
                let neighbour = dense::part(points, graph.columns[edge] as usize);
                let gaps = point.iter().zip(neighbour).map(|(&a, &b)| a - b);
                let strength = values[edge] / gaps.clone().fold(T::ONE, |sum, gap| sum + gap * gap);
                force.iter_mut().zip(gaps).for_each(|(force, gap)| *force += gap * strength);
            }
            Ok(())
        })
    })
}

/// The attractive forces of t-SNE on the first `count` points, from their similarities in compressed rows.
#[op(arity(4, 1, 1, 0))]
fn barnes_edge_forces(
    call: Call,
    #[integer] row_starts: Ints,
    #[integer] columns: Ints,
    #[real] values: Tensor,
    #[real] points: Tensor,
    count: usize,
) -> Outcome {
    let [rows, _] = points.sizes()?;
    ensure!(count <= rows, "count", "at most the {rows} point(s)", count);
    let graph = Graph::new(&row_starts, &columns, &values, count, rows)?;
    call.produce(points.spec(), |out| with_real!(points.dtype(), T => attract::<T>(&graph, &values, &points, out)))
}

/// An element of the symmetric matrix: half the sum of an edge and of its reverse, if there is one.
#[derive(Clone, Copy)]
struct Entry {
    row: usize,
    column: usize,
    edge: usize,
    reverse: Option<usize>,
}

/// Within a row, entries are in the order of the edges that first join their two points.
fn symmetric_entries(graph: &Graph) -> Result<Vec<Entry>> {
    let mut sorted = memory::collect(graph.edges())?;
    sorted.sort_unstable();
    let mut entries = Vec::new();
    memory::reserve(&mut entries, 2 * sorted.len())?;
    for (row, column, edge) in graph.edges() {
        let reverse = sorted.binary_search_by_key(&(column, row), |found| (found.0, found.1)).ok();
        let entry = Entry { row, column, edge, reverse: reverse.map(|found| sorted[found].2) };
        if reverse.is_none() || row <= column {
            entries.push(entry);
            entries.extend((row != column).then_some(Entry { row: column, column: row, ..entry }));
        }
    }
    entries.sort_unstable_by_key(|entry| (entry.row, entry.edge));
    Ok(entries)
}

fn write_each<T: Element>(out: &mut TensorMut, value: impl Fn(usize) -> T) -> Result {
    out.write::<T>(|results| {
        results.iter_mut().enumerate().for_each(|(index, result)| *result = value(index));
        Ok(())
    })
}

/// The mean of a square matrix in compressed rows and its transpose: row starts, columns and values.
#[op(arity(3, 3, -1, 0))]
fn barnes_symmetrized(
    call: Call,
    #[integer] row_starts: Ints,
    #[integer] columns: Ints,
    #[numeric] values: Tensor,
    count: Option<usize>,
) -> Outcome {
    let count = count.unwrap_or(row_starts.len().saturating_sub(1));
    let entries = symmetric_entries(&Graph::new(&row_starts, &columns, &values, count, count)?)?;
    let row = |dtype, len| Spec::new(dtype, &[1, len]);
    let specs = [row(DType::I32, count + 1), row(DType::I32, entries.len()), row(values.dtype(), entries.len())];
    call.produce_all(specs, |[new_starts, new_columns, means]| {
        write_each(new_starts, |row| entries.partition_point(|entry| entry.row < row) as i32)?;
        write_each(new_columns, |index| entries[index].column as i32)?;
        with_number!(values.dtype(), T => {
            let values = values.values::<T>()?;
            write_each(means, |index| {
                let Entry { edge, reverse, .. } = entries[index];
                values[edge].plus(reverse.map_or(T::ZERO, |edge| values[edge])).over(T::of(2.0))
            })
        })
    })
}

#[inline(always)]
fn next_gain<T: Real>(gain: T, gradient: T, step: T) -> T {
    let sign = |x: T| T::one_if(x > T::ZERO) - T::one_if(x < T::ZERO);
    T::of(0.01).larger(if sign(gradient) == sign(step) { gain * T::of(0.8) } else { gain + T::of(0.2) })
}

/// t-SNE's gains: 0.2 more where the gradient and the last step differ in sign, a fifth less elsewhere, and at least
/// 0.01.
#[op(arity(3, 1, 0, 0), in_place)]
fn barnes_gains(call: Call, #[real] gains: Tensor, #[real] gradient: Tensor, #[real] step: Tensor) -> Outcome {
    gradient.expect_shape(gains.shape())?;
    step.expect_shape(gains.shape())?;
    call.elementwise(gains.spec(), |out| {
        with_real!(gains.dtype(), T => {
            map!(out, CHEAP, T, [gains, gradient, step] => next_gain(gains, gradient, step))
        })
    })
}

#[cfg(test)]
mod tests {
    use crate::op::testing::{TestCall, assert_close, call};

    /// Edges from point 0 to 1 and 2, and from 1 to 0.
    fn on_graph(op: &str) -> TestCall {
        call(op).input(&[4], &[0, 2, 3, 3]).input(&[3], &[1, 2, 0]).input(&[3], &[6.0, 20.0, 12.0])
    }

    #[test]
    fn an_edge_pulls_by_its_value_over_one_plus_the_squared_distance() {
        let forces =
            on_graph("barnes_edge_forces").input(&[3, 2], &[0.0, 0.0, 1.0, 2.0, 3.0, 0.0]).integers(&[3]).run();
        assert_close(&forces[0], &[3, 2], &[-1.0 - 6.0, -2.0, 2.0, 4.0, 0.0, 0.0]);
    }

    #[test]
    fn symmetrizing_takes_the_mean_with_the_transpose() {
        let results = on_graph("barnes_symmetrized").run();
        assert_close(&results[0], &[1, 4], &[0.0, 2.0, 3.0, 4.0]);
        assert_close(&results[1], &[1, 4], &[1.0, 2.0, 0.0, 0.0]);
        assert_close(&results[2], &[1, 4], &[9.0, 10.0, 9.0, 10.0]);
    }
}
