//! The promises of `Layout` on which unsafe code relies.

mod dice;

use std::collections::BTreeSet;

use dice::Dice;
use nd4j_rust::layout::{Layout, Order};

const CAPACITY: usize = 400;

fn positions(layout: &Layout) -> BTreeSet<isize> {
    layout.positions().collect()
}

fn is_distinct(layout: &Layout) -> bool {
    positions(layout).len() == layout.len()
}

fn shape(dice: &mut Dice) -> Vec<usize> {
    (0..dice.below(6)).map(|_| dice.pick(&[0, 1, 1, 2, 2, 2, 2, 3, 3, 4])).collect()
}

/// A layout derived in one of the ways that keep positions distinct, if that way suits this one.
fn derived(layout: &Layout, dice: &mut Dice) -> Option<Layout> {
    let rank = layout.rank();
    let axis = dice.below(rank.max(1));
    let size = layout.shape().get(axis).copied();
    let index = size.filter(|&size| size > 0).map(|size| dice.below(size));
    match dice.below(9) {
        0 => Some(layout.permute(&(0..rank).map(|other| (other + axis) % rank).collect::<Vec<_>>())),
        1 => size.map(|_| layout.swap_axes(axis, rank - 1)),
        2 => Some(layout.slice(axis, index?, dice.below((size? - index?).div_ceil(2) + 1), 2)),
        3 => Some(layout.slice(axis, index?, index? + 1, -1)),
        4 => Some(layout.select(axis, index?)),
        5 => (!layout.is_empty()).then(|| layout.sub_array(axis, dice.below(layout.shape()[..axis].iter().product()))),
        6 => Some(layout.expand(axis)),
        7 => (rank >= 2).then(|| layout.diagonal()),
        _ => (0..20).find_map(|_| layout.reshape(&shape(dice))),
    }
}

fn check_summary(layout: &Layout) {
    let all = positions(layout);
    assert_eq!(layout.len(), layout.shape().iter().product::<usize>(), "{layout:?}");
    assert!(all.iter().all(|position| layout.extent().contains(position)), "{layout:?}");
    assert!(layout.may_overlap_itself() || is_distinct(layout), "{layout:?}");
    let in_a_row = || layout.offset()..layout.offset() + layout.len() as isize;
    assert_eq!(layout.is_dense(Order::C), layout.positions().eq(in_a_row()), "{layout:?}");
    assert!(!layout.is_contiguous() || all.into_iter().eq(in_a_row()), "{layout:?}");
}

#[test]
fn a_derived_layout_reaches_only_what_its_source_does() {
    let mut dice = Dice(1);
    let mut derivations = 0;
    for _ in 0..5000 {
        let sizes = shape(&mut dice);
        let strides: Vec<_> = sizes.iter().map(|_| dice.pick(&[-16, -1, 0, 1, 1, 2, 4, 4, 16, 64])).collect();
        let Ok(source) = Layout::within(CAPACITY, &sizes, &strides, dice.below(60) as isize) else { continue };
        assert!(source.positions().all(|position| (0..CAPACITY as isize).contains(&position)));
        check_summary(&source);
        if let Some(layout) = derived(&source, &mut dice) {
            check_summary(&layout);
            assert!(positions(&layout).is_subset(&positions(&source)), "{layout:?} of {source:?}");
            assert!(is_distinct(&layout) || !is_distinct(&source), "{layout:?} of {source:?}");
            derivations += 1;
        }
        if let Some(layout) = source.broadcast(&[&[2], &sizes[..]].concat()) {
            check_summary(&layout);
            assert_eq!(positions(&layout), positions(&source));
        }
        // What is derived of a dense layout picks the same elements when it is carried over to another.
        let whole = Layout::dense(&sizes, Order::C).unwrap();
        let Some(model) = derived(&whole, &mut dice) else { continue };
        if let Some(layout) = source.rearranged_like(&model, &whole) {
            let places: Vec<_> = source.positions().collect();
            assert!(layout.positions().eq(model.positions().map(|index| places[index as usize])), "{model:?}");
        }
    }
    assert!(derivations > 2000);
}
