//! Sorting one dense lane.

use crate::dtype::Number;

/// NaN comes last in either direction.
pub fn sort<T: Number>(values: &mut [T], descending: bool) {
    let mut ordered = values.len();
    for index in (0..values.len()).rev() {
        if values[index].is_unordered() {
            ordered -= 1;
            values.swap(index, ordered);
        }
    }
    let values = &mut values[..ordered];
    values.sort_unstable_by(|a, b| if a < b { std::cmp::Ordering::Less } else { (a > b).cmp(&false) });
    if descending {
        values.reverse();
    }
}
