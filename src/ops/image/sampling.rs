//! Which old pixels make each new one along one axis, as TensorFlow defines it. Single precision is part of those
//! definitions: it decides the ties.

use std::f32::consts::PI;

use crate::kernel::resample::Weights;
use crate::memory;
use crate::ops::prelude::*;

#[derive(Clone, Copy)]
pub enum Method {
    Nearest(Grid, Rounding),
    Blend(Filter),
}

/// Where the new pixels lie among the old ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grid {
    Asymmetric,
    AlignCorners,
    /// Centres, with old pixel `i` at `i`.
    HalfPixel,
    /// Centres, with old pixel `i` covering `i..i + 1`.
    PixelCentres,
}

#[derive(Clone, Copy)]
pub enum Rounding {
    Down,
    HalfDown,
    HalfUp,
    Up,
}

impl Rounding {
    pub fn from_code(code: i64) -> Result<Self> {
        let all = [Self::Down, Self::HalfDown, Self::HalfUp, Self::Up];
        all.get(code as usize).copied().ok_or_else(|| mismatch!("rounding", "a mode from 0 to 3", code))
    }
}

impl Grid {
    fn scale(self, old: usize, new: usize) -> f32 {
        if self == Self::AlignCorners && new > 1 {
            (old - 1) as f32 / (new - 1) as f32
        } else {
            old as f32 / new as f32
        }
    }

    fn position(self, index: usize, scale: f32) -> f32 {
        match self {
            Self::Asymmetric | Self::AlignCorners => index as f32 * scale,
            Self::HalfPixel => (index as f32 + 0.5) * scale - 0.5,
            Self::PixelCentres => (index as f32 + 0.5) * scale,
        }
    }

    /// The old index for each new one.
    pub fn nearest(self, rounding: Rounding, old: usize, new: usize) -> Result<Vec<usize>> {
        memory::collect((0..new).map(|index| {
            let position = self.position(index, self.scale(old, new));
            let rounded = match rounding {
                Rounding::Down => position,
                Rounding::HalfDown => (position - 0.5).ceil(),
                Rounding::HalfUp => position.round(),
                Rounding::Up => position.ceil(),
            };
            (rounded as usize).min(old - 1)
        }))
    }
}

#[derive(Clone, Copy)]
pub enum Interpolation {
    Triangle,
    Keys(f32),
    Mitchell,
    Gaussian,
    Lanczos(f32),
}

impl Interpolation {
    fn radius(self) -> f32 {
        match self {
            Self::Triangle => 1.0,
            Self::Gaussian => 1.5,
            Self::Keys(_) | Self::Mitchell => 2.0,
            Self::Lanczos(radius) => radius,
        }
    }

    fn at(self, distance: f32) -> f32 {
        let x = distance.abs();
        match self {
            _ if x >= self.radius() => 0.0,
            Self::Triangle => 1.0 - x,
            Self::Keys(a) if x < 1.0 => ((a + 2.0) * x - (a + 3.0)) * x * x + 1.0,
            Self::Keys(a) => a * (x - 1.0) * (x - 2.0) * (x - 2.0),
            Self::Mitchell if x < 1.0 => ((21.0 * x - 36.0) * x * x + 16.0) / 18.0,
            Self::Mitchell => (8.0 - 7.0 * x) * (x - 2.0) * (x - 2.0) / 18.0,
            Self::Gaussian => (-2.0 * x * x).exp(),
            Self::Lanczos(_) if x <= 1e-3 => 1.0,
            Self::Lanczos(radius) => radius * (PI * x).sin() * (PI * x / radius).sin() / (PI * x).powi(2),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Filter {
    Linear(Grid),
    Cubic {
        grid: Grid,
        coefficient: f32,
        skips_outside: bool,
    },
    Area(Grid),
    /// A kernel over the pixels that exist, widened when shrinking if it is to antialias.
    Windowed {
        kernel: Interpolation,
        antialias: bool,
    },
}

impl Filter {
    pub fn weights(self, old: usize, new: usize) -> Result<Weights> {
        let mut weights = Weights::default();
        for index in 0..new {
            self.add_taps(old, new, index, &mut weights)?;
        }
        Ok(weights)
    }

    fn add_taps(self, old: usize, new: usize, index: usize, weights: &mut Weights) -> Result {
        let inside = |source: i64| source.clamp(0, old as i64 - 1) as usize;
        match self {
            Self::Linear(grid) => {
                let position = grid.position(index, grid.scale(old, new));
                let (below, fraction) = (position.floor() as i64, f64::from(position - position.floor()));
                weights.add([(inside(below), 1.0 - fraction), (inside(below + 1), fraction)], false)
            }
            Self::Cubic { grid, coefficient, skips_outside } => {
                let position = grid.position(index, grid.scale(old, new));
                // TensorFlow reads the kernel from a table with this many steps.
                let fraction = ((position - position.floor()) * 1024.0).round_ties_even() / 1024.0;
                let tap = |step: i64| {
                    let source = position.floor() as i64 + step;
                    let counts = !skips_outside || inside(source) as i64 == source;
                    counts.then(|| (inside(source), Interpolation::Keys(coefficient).at(step as f32 - fraction).into()))
                };
                weights.add((-1..=2).filter_map(tap), skips_outside)
            }
            Self::Area(grid) => {
                // Aligning the corners of a single pixel leaves no width, and every new pixel is that one.
                let scale = Some(grid.scale(old, new)).filter(|&scale| scale > 0.0).unwrap_or(1.0);
                let (start, end) = (index as f32 * scale, (index + 1) as f32 * scale);
                let share = |source: i64| (end.min((source + 1) as f32) - start.max(source as f32)) / scale;
                weights
                    .add((start as i64..end.ceil() as i64).map(|source| (inside(source), share(source).into())), false)
            }
            Self::Windowed { kernel, antialias } => {
                let scale = 1.0 / (new as f32 / old as f32);
                let (centre, width) = ((index as f32 + 0.5) * scale, if antialias { scale.max(1.0) } else { 1.0 });
                let reach = kernel.radius() * width;
                let sources =
                    inside((centre - reach - 0.5).ceil() as i64)..=inside((centre + reach - 0.5).floor() as i64);
                weights
                    .add(sources.map(|source| (source, kernel.at((source as f32 + 0.5 - centre) / width).into())), true)
            }
        }
    }
}

impl Method {
    pub fn weights(self, old: usize, new: usize) -> Result<Weights> {
        match self {
            Self::Blend(filter) => filter.weights(old, new),
            Self::Nearest(grid, rounding) => {
                let mut weights = Weights::default();
                grid.nearest(rounding, old, new)?.into_iter().try_for_each(|old| weights.add([(old, 1.0)], false))?;
                Ok(weights)
            }
        }
    }
}
