//! Several elementwise functions in one pass: each is applied to a tile while that is in the L1 cache.

use bytemuck::{cast_slice, cast_slice_mut};

use super::finish::Activation;
use super::map::{CHEAP, COSTLY};
use crate::dtype::{Real, with_real};
use crate::error::{Result, mismatch};
use crate::layout::MAX_OPERANDS;
use crate::simd::{math, vectorize, without_mask};
use crate::tensor::{Tensor, TensorMut, Types, map_runs};

/// The output is an operand of the pass too.
pub const MOST_INPUTS: usize = MAX_OPERANDS - 1;
const TILE_LEN: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Function {
    Add,
    Subtract,
    Multiply,
    Divide,
    Maximum,
    Minimum,
    Negate,
    Abs,
    Square,
    Cube,
    Sqrt,
    Rsqrt,
    Exp,
    Log,
    Erf,
    Activate(Activation),
}

impl Function {
    fn all() -> impl Iterator<Item = Self> {
        use Function::*;
        let plain =
            [Add, Subtract, Multiply, Divide, Maximum, Minimum, Negate, Abs, Square, Cube, Sqrt, Rsqrt, Exp, Log, Erf];
        plain.into_iter().chain(Activation::ALL.map(Activate))
    }

    /// Its place in the list above, where each activation has a place of its own.
    pub fn code(self) -> i64 {
        Self::all().take_while(|&other| other != self).count() as i64
    }

    pub fn from_code(code: i64) -> Result<Self> {
        let found = usize::try_from(code).ok().and_then(|index| Self::all().nth(index));
        found.ok_or_else(|| mismatch!("function", "the code of one", code))
    }

    fn cost(self) -> usize {
        match self {
            Self::Activate(Activation::Relu | Activation::Relu6) => CHEAP,
            Self::Sqrt | Self::Rsqrt | Self::Exp | Self::Log | Self::Erf | Self::Activate(_) => COSTLY,
            _ => CHEAP,
        }
    }
}

/// The second argument of a function, which one of a single argument ignores.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Operand {
    Input(usize),
    Number(f64),
}

/// Replaces each value by `function(value, operand)`, or by `function(operand, value)` if it is reversed.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Link {
    pub function: Function,
    pub operand: Operand,
    pub is_reversed: bool,
}

/// Starts from the first input. All inputs broadcast to `out`, which is real.
pub fn run(inputs: &[&Tensor], links: &[Link], out: &mut TensorMut) -> Result {
    let dtype = out.dtype().compute();
    let cost = links.iter().map(|link| link.function.cost()).sum();
    with_real!(dtype, T => map_runs(inputs, &mut [out], Types::new(dtype, dtype), cost, &|inputs, outputs| {
        for (index, tile) in cast_slice_mut::<u8, T>(outputs[0]).chunks_mut(TILE_LEN).enumerate() {
            let len = tile.len();
            let input = |number: usize| &cast_slice::<u8, T>(inputs[number])[index * TILE_LEN..][..len];
            tile.copy_from_slice(input(0));
            for link in links {
                match link.operand {
                    Operand::Input(number) => apply(link, tile, Second::Each(input(number))),
                    Operand::Number(number) => apply(link, tile, Second::Same(number as T)),
                }
            }
        }
    }))
}

/// An [`Operand`] for one tile.
enum Second<'a, T> {
    Same(T),
    Each(&'a [T]),
}

fn apply<T: Real>(link: &Link, values: &mut [T], operand: Second<T>) {
    macro_rules! unary {
        ($($level:ident:)? |$x:ident| $body:expr) => {
            vectorize!($($level:)? for value in values {
                let $x = *value;
                *value = $body;
            })
        };
    }
    macro_rules! ordered {
        (|$x:ident, $y:ident| $body:expr) => {
            match operand {
                Second::Same($y) => unary!(|$x| $body),
                Second::Each(others) => vectorize!(for (value, &$y) in values.iter_mut().zip(others) {
                    let $x = *value;
                    *value = $body;
                }),
            }
        };
    }
    macro_rules! binary {
        (|$x:ident, $y:ident| $body:expr) => {
            if link.is_reversed { ordered!(|$y, $x| $body) } else { ordered!(|$x, $y| $body) }
        };
    }
    let stored = without_mask();
    match link.function {
        Function::Add => ordered!(|x, y| x + y),
        Function::Multiply => ordered!(|x, y| x * y),
        Function::Subtract => binary!(|x, y| x - y),
        Function::Divide => binary!(|x, y| x / y),
        Function::Maximum => binary!(|x, y| stored(x.larger(y))),
        Function::Minimum => binary!(|x, y| stored(x.smaller(y))),
        Function::Negate => unary!(|x| -x),
        Function::Abs => unary!(|x| x.abs()),
        Function::Square => unary!(|x| x * x),
        Function::Cube => unary!(|x| x * x * x),
        Function::Sqrt => unary!(|x| x.sqrt()),
        Function::Rsqrt => unary!(|x| x.sqrt().recip()),
        Function::Exp => unary!(widest: |x| math::exp(x)),
        Function::Log => unary!(widest: |x| math::ln(x)),
        Function::Erf => unary!(widest: |x| math::erf(x)),
        Function::Activate(activation) => activation.function().into_iter().for_each(|function| function(values)),
    }
}
