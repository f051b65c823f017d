//! Methods that take any number of random values for one element. They are written out here so that a seed gives the
//! same values in every release.

use std::f64::consts::TAU;

use crate::kernel::random::Generator;

/// One element's own sequence, by SplitMix64.
pub struct Stream(u64);

impl Stream {
    pub fn new(generator: Generator, index: usize) -> Self {
        Self([generator.root, generator.node, index as u64].into_iter().fold(0, |key, word| Self(key ^ word).bits()))
    }

    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ mixed >> 31
    }

    /// Uniform in `0..bound`.
    pub fn below(&mut self, bound: u64) -> u64 {
        ((u128::from(self.bits()) * u128::from(bound)) >> 64) as u64
    }

    /// Uniform between 0 and 1, and neither.
    fn unit(&mut self) -> f64 {
        ((self.bits() >> 12) as f64 + 0.5) * f64::EPSILON
    }

    /// Marsaglia and Tsang's method, for a finite `alpha` above 0.
    pub fn gamma(&mut self, alpha: f64) -> f64 {
        if alpha < 1.0 {
            return self.gamma(alpha + 1.0) * self.unit().powf(alpha.recip());
        }
        let center = alpha - 1.0 / 3.0;
        loop {
            let normal = (-2.0 * self.unit().ln()).sqrt() * (TAU * self.unit()).cos();
            let cube = (1.0 + normal / (3.0 * center.sqrt())).powi(3);
            if cube > 0.0 && self.unit().ln() < normal * normal / 2.0 + center * (1.0 - cube + cube.ln()) {
                return center * cube;
            }
        }
    }

    /// Hörmann's transformed rejection, for a finite rate of 10 or more.
    pub fn poisson(&mut self, rate: f64) -> f64 {
        let b = 0.931 + 2.53 * rate.sqrt();
        let a = -0.059 + 0.02483 * b;
        loop {
            let u = self.unit() - 0.5;
            let v = self.unit();
            let margin = 0.5 - u.abs();
            let count = ((2.0 * a / margin + b) * u + rate + 0.43).floor();
            if margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2.0) {
                return count;
            }
            let height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b);
            if count >= 0.0 && height.ln() <= count * rate.ln() - rate - libm::lgamma(count + 1.0) {
                return count;
            }
        }
    }
}
