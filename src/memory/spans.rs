//! Sets of free address ranges.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

pub type Span = Range<usize>;

/// Disjoint ranges, found by their length or by their neighbours.
pub struct Spans {
    ends_by_start: BTreeMap<usize, usize>,
    lengths_and_starts: BTreeSet<(usize, usize)>,
    bytes: usize,
}

impl Spans {
    pub const fn new() -> Self {
        Self { ends_by_start: BTreeMap::new(), lengths_and_starts: BTreeSet::new(), bytes: 0 }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn add(&mut self, span: Span) {
        if !span.is_empty() {
            self.ends_by_start.insert(span.start, span.end);
            self.lengths_and_starts.insert((span.len(), span.start));
            self.bytes += span.len();
        }
    }

    /// Extends `span` by its neighbours, which leave the set.
    pub fn absorb_neighbours(&mut self, mut span: Span) -> Span {
        if let Some((&start, &end)) = self.ends_by_start.range(..span.start).next_back()
            && end == span.start
        {
            span.start = self.remove(start..end).start;
        }
        if let Some(&end) = self.ends_by_start.get(&span.end) {
            span.end = self.remove(span.end..end).end;
        }
        span
    }

    #[cfg(any(unix, test))]
    pub fn overlaps(&self, span: Span) -> bool {
        self.ends_by_start.range(..span.end).next_back().is_some_and(|(_, &end)| end > span.start)
    }

    /// The length of the shortest range that has at least `len` bytes.
    pub fn shortest_from(&self, len: usize) -> Option<usize> {
        self.lengths_and_starts.range((len, 0)..).next().map(|&(len, _)| len)
    }

    /// Cuts `len` bytes from the shortest range that has them. The same requests thus get the same, warm, memory.
    pub fn take(&mut self, len: usize) -> Option<Span> {
        let &(found, start) = self.lengths_and_starts.range((len, 0)..).next()?;
        self.remove(start..start + found);
        self.add(start + len..start + found);
        Some(start..start + len)
    }

    fn remove(&mut self, span: Span) -> Span {
        self.ends_by_start.remove(&span.start);
        self.lengths_and_starts.remove(&(span.len(), span.start));
        self.bytes -= span.len();
        span
    }
}

#[cfg(test)]
mod tests {
    use super::Spans;

    #[test]
    fn cuts_from_the_shortest_range_that_fits() {
        let mut spans = Spans::new();
        [0..50, 60..70, 80..100].into_iter().for_each(|span| spans.add(span));
        assert_eq!([15, 5, 51, 50].map(|len| spans.take(len)), [Some(80..95), Some(95..100), None, Some(0..50)]);
        assert_eq!((spans.bytes(), spans.shortest_from(1), spans.shortest_from(11)), (10, Some(10), None));
    }

    #[test]
    fn joins_only_ranges_that_touch() {
        let mut spans = Spans::new();
        [0..10, 20..30, 41..50].into_iter().for_each(|span| spans.add(span));
        assert_eq!(spans.absorb_neighbours(10..20), 0..30);
        assert_eq!(spans.absorb_neighbours(35..40), 35..40);
        assert_eq!(spans.bytes(), 9);
        assert_eq!([0..41, 0..42, 49..60, 50..60].map(|span| spans.overlaps(span)), [false, true, true, false]);
    }
}
