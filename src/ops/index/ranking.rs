//! The largest or smallest elements along the last axis. NaN ranks last, and equal elements by their position.

use super::keys::keys;
use crate::dtype::Real;
use crate::kernel::map::COSTLY;
use crate::kernel::random::tabulate;
use crate::kernel::reduce::sum;
use crate::kernel::take::take_across;
use crate::kernel::{lanes, sort};
use crate::memory;
use crate::ops::prelude::*;

/// An element's key and its position in the lane.
type Entry = (u64, usize);

/// The fewest entries that are gathered between two weedings.
const MIN_SPARE: usize = 64;

/// The `count` lowest entries of those seen so far, and some that are yet to be weeded out.
struct Leaders {
    entries: Vec<Entry>,
    count: usize,
    /// How many entries bring on a weeding.
    most: usize,
    /// The highest entry that the last weeding left.
    bar: Entry,
}

impl Leaders {
    fn new(count: usize, lane_len: usize) -> Result<Self> {
        let mut entries = Vec::new();
        let most = count + count.max(MIN_SPARE);
        memory::reserve(&mut entries, most.min(lane_len))?;
        Ok(Self { entries, count, most, bar: (u64::MAX, usize::MAX) })
    }

    fn offer(&mut self, keys: &[u64], first: usize) {
        for entry in keys.iter().copied().zip(first..) {
            if entry < self.bar {
                self.entries.push(entry);
                if self.entries.len() == self.most {
                    self.weed();
                }
            }
        }
    }

    /// Leaves the lowest, with the highest of them last.
    fn weed(&mut self) {
        self.bar = *self.entries.select_nth_unstable(self.count - 1).1;
        self.entries.truncate(self.count);
    }

    fn clear(&mut self) {
        self.entries.clear();
        self.bar = (u64::MAX, usize::MAX);
    }
}

fn lane_len(x: &Tensor) -> Result<usize> {
    x.expect_min_rank(1)?;
    Ok(x.shape()[x.rank() - 1])
}

/// Fills `out` with as many elements from each lane of `x`, and returns their row-major positions in `x`. `arrange`
/// gets the lane's `count` first entries by rank, of which the last is in its place, and moves the wanted ones to the end.
fn pick(
    x: &Tensor,
    descending: bool,
    count: usize,
    out: &mut TensorMut,
    arrange: &(dyn Fn(&mut [Entry]) + Sync),
) -> Result<Vec<usize>> {
    let len = lane_len(x)?;
    let wanted = out.len() / (x.len() / len);
    let mut positions = memory::collect(std::iter::repeat_n(0, out.len()))?;
    lanes::summarise(x, &[x.rank() - 1], &mut positions, COSTLY, &|group, positions| {
        let mut leaders = Vec::new();
        for (range, segment) in group.segments() {
            for (lane, keys) in keys(&segment, descending)?.chunks(range.len()).enumerate() {
                // Lanes that come whole need no leaders of their own.
                let slot = if range.len() == len { 0 } else { lane };
                if slot == leaders.len() {
                    leaders.push(Leaders::new(count, len)?);
                }
                let leaders = &mut leaders[slot];
                leaders.offer(keys, range.start);
                if range.end == len {
                    leaders.weed();
                    arrange(&mut leaders.entries);
                    for (position, entry) in
                        positions[lane * wanted..].iter_mut().zip(&leaders.entries[count - wanted..])
                    {
                        *position = (group.lanes.start + lane) * len + entry.1;
                    }
                    leaders.clear();
                }
            }
        }
        Ok(())
    })?;
    take_across(x, 0..x.rank(), &positions, out)?;
    Ok(positions)
}

/// The k largest elements along the last axis, and their indices: from the largest down, or in their own order if
/// the flag is false. k is a second input or an integer argument; two integer arguments are the flag and k.
#[op(arity(1, 2, -1, 0))]
fn top_k(
    call: Call,
    #[numeric] x: Tensor,
    #[input] k_array: Option<i64>,
    arguments: &[i64],
    sorted: Option<bool>,
) -> Outcome {
    let (k, flag) = match *arguments {
        [] => (1, true),
        [flag @ (0 | 1), k] => (k, flag == 1),
        [k, ..] => (k, true),
    };
    let k = k_array.unwrap_or(k);
    let sorted = sorted.unwrap_or(flag);
    let len = lane_len(&x)?;
    ensure!((0..=len as i64).contains(&k), "k", "one in 0..={len}", k);
    let k = k as usize;
    let shape = [&x.shape()[..x.rank() - 1], &[k]].concat();
    call.produce_all([Spec::new(x.dtype(), &shape), Spec::new(DType::I64, &shape)], |[values, indices]| {
        let positions = pick(&x, true, k, values, &|entries| {
            if !sorted {
                entries.iter_mut().for_each(|entry| entry.0 = 0);
            }
            entries.sort_unstable();
        })?;
        tabulate(indices, 1, |number| (positions[number] % len) as i64)
    })
}

/// Element n of each lane along the last axis, were it sorted upwards, or downwards if the flag is set.
#[op(arity(2, 1, 0, 0))]
fn nth_element(
    call: Call,
    x: Tensor,
    #[input] n: usize,
    #[flag]
    #[default(false)]
    descending: bool,
) -> Outcome {
    let len = lane_len(&x)?;
    ensure!(n < len, "n", "one in 0..{len}", n);
    call.produce(Spec::new(x.dtype(), &x.shape()[..x.rank() - 1]), |out| {
        // The leaders take 32 bytes each, so for a high rank a copy of the lane is smaller.
        if n < MIN_SPARE.max(len / 32) {
            return pick(&x, descending, n + 1, out, &|_| ()).map(drop);
        }
        let last = x.rank() - 1;
        with_number!(x.dtype(), T => sort::nth_along::<T>(&x, &[last], n, descending, &mut out.expand(last)))
    })
}

/// Whether each row's target class has a finite prediction that fewer than k others exceed.
#[op(arity(2, 1, 1, 0), in_place)]
fn in_top_k(call: Call, #[real] predictions: Tensor, #[integer] targets: Tensor, k: usize) -> Outcome {
    let [rows, _] = predictions.sizes()?;
    targets.expect_shape(&[rows])?;
    call.produce(Spec::new(DType::Bool, &[rows]), |out| {
        let targets = targets.integers()?;
        out.write(|verdicts| with_real!(predictions.dtype(), T => judge::<T>(&predictions, &targets, k, verdicts)))
    })
}

fn judge<T: Real>(predictions: &Tensor, targets: &[i64], k: usize, verdicts: &mut [Bool]) -> Result {
    let classes = predictions.shape()[1];
    if classes == 0 {
        verdicts.fill(Bool::new(false));
        return Ok(());
    }
    let class = |row: usize| Some(targets[row] as usize).filter(|&class| class < classes);
    let places = memory::collect((0..targets.len()).map(|row| row * classes + class(row).unwrap_or(0)))?;
    let spec = Spec::new(predictions.dtype(), &[places.len(), 1]);
    let own = Tensor::build(&spec, |own| take_across(predictions, 0..2, &places, own))?;
    let higher = sum!(&[1], T, [predictions, own] => i64::from(predictions > own))?.values::<i64>()?;
    let own = own.values::<T>()?;
    for (row, verdict) in verdicts.iter_mut().enumerate() {
        *verdict = Bool::new(class(row).is_some() && own[row].is_finite() && (higher[row] as usize) < k);
    }
    Ok(())
}
