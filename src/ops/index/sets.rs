//! Arrays as sets of values. NaN equals nothing.

use std::collections::HashMap;
use std::hash::Hash;

use super::keys::{NAN_KEY, keys};
use crate::kernel::join::concatenate;
use crate::kernel::take::taken;
use crate::memory;
use crate::op::Strings;
use crate::ops::prelude::*;

/// An array's elements, grouped by value in the order of their first appearance.
#[derive(Default)]
struct Groups {
    /// The position of each group's first element.
    firsts: Vec<usize>,
    /// The group of each element.
    numbers: Vec<i64>,
}

impl Groups {
    fn of(x: &Tensor, strings: &Strings) -> Result<Self> {
        if x.dtype() == DType::Utf8 {
            return Self::by_key(x.bits().values()?.iter().map(|&handle| strings.get(handle).map(Some)));
        }
        let real = x.dtype().is_real();
        Self::by_key(keys(x, false)?.iter().map(|&key| Ok(Some(key).filter(|&key| !real || key != NAN_KEY))))
    }

    /// An element without a key is a group of its own.
    fn by_key<K: Hash + Eq>(keys: impl ExactSizeIterator<Item = Result<Option<K>>>) -> Result<Self> {
        let mut groups = Self::default();
        let mut seen = HashMap::new();
        memory::reserve(&mut groups.numbers, keys.len())?;
        for (position, key) in keys.enumerate() {
            let fresh = groups.firsts.len();
            seen.try_reserve(1).map_err(|_| Error::OutOfMemory(fresh * size_of::<(K, usize)>()))?;
            let number = key?.map_or(fresh, |key| *seen.entry(key).or_insert(fresh));
            if number == fresh {
                memory::reserve(&mut groups.firsts, 1)?;
                groups.firsts.push(position);
            }
            groups.numbers.push(number as i64);
        }
        Ok(groups)
    }
}

fn vector(values: &[i64]) -> Result<Tensor<'_>> {
    Tensor::of_slice(values, &[values.len()])
}

/// The distinct values in the order of their first appearance, and each element's index among them.
#[op(arity(1, 2, 0, 0))]
fn unique(
    call: Call,
    #[any]
    #[values]
    x: Tensor,
) -> Outcome {
    let groups = Groups::of(&x, call.strings())?;
    call.give_many(&[taken(&x.flatten()?, 0, &groups.firsts)?, vector(&groups.numbers)?])
}

/// The outputs of `unique`, and how often each value appears.
#[op(arity(1, 3, 0, 0))]
fn unique_with_counts(
    call: Call,
    #[any]
    #[values]
    x: Tensor,
) -> Outcome {
    let groups = Groups::of(&x, call.strings())?;
    let mut counts = memory::collect(groups.firsts.iter().map(|_| 0))?;
    groups.numbers.iter().for_each(|&number| counts[number as usize] += 1);
    call.give_many(&[taken(&x.flatten()?, 0, &groups.firsts)?, vector(&groups.numbers)?, vector(&counts)?])
}

/// The elements of a vector that a second one lacks, and their indices.
#[op(arity(2, 2, 0, 0))]
fn listdiff(
    call: Call,
    #[any]
    #[values]
    x: Tensor,
    #[any]
    #[values]
    excluded: Tensor,
) -> Outcome {
    let [len] = x.sizes()?;
    let [skipped] = excluded.sizes()?;
    excluded.expect_dtype(x.dtype())?;
    let both =
        Tensor::build(&Spec::new(x.dtype(), &[skipped + len]), |both| concatenate(&[excluded, x.clone()], 0, both))?;
    let Groups { firsts, numbers } = Groups::of(&both, call.strings())?;
    let kept = memory::collect((0..len).filter(|index| firsts[numbers[skipped + index] as usize] >= skipped))?;
    let indices = memory::collect(kept.iter().map(|&index| index as i64))?;
    call.give_many(&[taken(&x, 0, &kept)?, vector(&indices)?])
}
