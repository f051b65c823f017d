//! The steps of Barnes-Hut t-SNE and of searches in space-partitioning trees.

mod cells;
mod tsne;
