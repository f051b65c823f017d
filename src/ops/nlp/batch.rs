//! The examples of one call.

use crate::ops::prelude::*;

/// Far beyond any use, and low enough that a mistaken count cannot hang a call.
const MAX_NEGATIVES: usize = 1 << 16;

/// Each list has an equal share for every example. The integers are copies, which no other thread can change.
pub struct Batch<'a> {
    pub len: usize,
    /// Rows of `syn0`; negative ones are padding.
    pub context: &'a [i64],
    /// 1 for each word of the context that must not change.
    pub locked: &'a [i64],
    /// How many words at the end of each context are trained, unless all are.
    pub trained: Option<&'a [i64]>,
    /// The rows of `syn1` on the path to the predicted word; negative ones are padding.
    pub indices: &'a [i64],
    /// The turn that the path takes at each.
    pub codes: &'a [i64],
    /// The predicted word's row of `syn1_neg`.
    pub positive: &'a [i64],
    pub negatives: usize,
    pub alpha: &'a [f64],
    pub random: &'a [i64],
    /// nd4j-native reads the random state as signed for a single example, and as unsigned in a batch.
    pub signed_random: bool,
}

impl<'a> Batch<'a> {
    /// Checks everything before any table changes, given how many rows each has.
    pub fn check(&self, words: usize, nodes: usize, outputs: usize) -> Result {
        let Self { len, context, indices, codes, locked, negatives, .. } = *self;
        for (name, list, rows) in [("context", context, words), ("indices", indices, nodes)] {
            ensure!(list.len().is_multiple_of(len), name, "as many for each of {len} example(s)", list.len());
            expect_rows(name, list, i64::MIN, rows)?;
        }
        ensure!(codes.len() == indices.len(), "codes", "one for each index", codes.len());
        ensure!(locked.is_empty() || locked.len() == context.len(), "locked", "one for each word", locked.len());
        ensure!(self.alpha.len() == len, "alpha", "{len} element(s)", self.alpha.len());
        if let Some(labels) = self.trained {
            ensure!(labels.is_empty() || labels.len() == len, "labels", "{len} element(s)", labels.len());
        }
        ensure!(negatives <= MAX_NEGATIVES, "negatives", "at most {MAX_NEGATIVES}", negatives);
        if self.samples() {
            ensure!(self.positive.len() == len, "positive", "{len} element(s)", self.positive.len());
            ensure!(self.random.len() == len, "random", "{len} element(s)", self.random.len());
            expect_rows("positive", self.positive, 0, outputs)?;
        }
        Ok(())
    }

    /// Whether there is negative sampling.
    pub fn samples(&self) -> bool {
        self.negatives > 0 && !self.positive.is_empty()
    }

    /// One example's share of a list.
    pub fn share(&self, list: &'a [i64], example: usize) -> &'a [i64] {
        let width = list.len() / self.len;
        &list[example * width..][..width]
    }

    /// The words of an example's context whose vectors change.
    pub fn trained_words(&self, example: usize) -> impl Iterator<Item = usize> {
        let context = self.share(self.context, example);
        let locked = self.share(self.locked, example);
        let count = self.trained.map_or(context.len(), |labels| labels.get(example).map_or(0, |&n| n.max(0) as usize));
        (context.len().saturating_sub(count)..context.len())
            .filter(move |&place| locked.get(place) != Some(&1))
            .filter_map(move |place| usize::try_from(context[place]).ok())
    }
}

fn expect_rows(name: &str, list: &[i64], least: i64, rows: usize) -> Result {
    match list.iter().find(|row| !(least..rows as i64).contains(row)) {
        Some(row) => Err(mismatch!(name, "rows of a table of {rows}", row)),
        None => Ok(()),
    }
}
