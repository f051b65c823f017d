//! ND4J's data types, the Rust types that store them and the five that compute them.

mod element;
mod number;

pub use element::{Bool, Element};
pub use number::{Integer, Number, Real};

use std::fmt;

use crate::error::{Result, mismatch};

/// The discriminants are the codes of ND4J's `DataType.toInt()`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum DType {
    Bool = 1,
    F16 = 3,
    F32 = 5,
    F64 = 6,
    I8 = 7,
    I16 = 8,
    I32 = 9,
    I64 = 10,
    U8 = 11,
    U16 = 12,
    U32 = 13,
    U64 = 14,
    BF16 = 17,
    /// During a call, each element is a 64-bit handle to a string, so ops that only move data need no text code.
    Utf8 = 50,
}

use DType::{BF16, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64, Utf8};

impl DType {
    pub const ALL: [Self; 14] = [F32, F64, I32, I64, Self::Bool, F16, BF16, I8, I16, U8, U16, U32, U64, Utf8];

    /// Each type and its width, by its code. With the gaps between the codes, a `match` would be a computed jump.
    const BY_CODE: [(Option<Self>, u8); 64] = {
        let (mut table, mut index) = ([(None, 0); 64], 0);
        while index < Self::ALL.len() {
            let width = match Self::ALL[index] {
                Self::Bool | I8 | U8 => 1,
                F16 | BF16 | I16 | U16 => 2,
                F32 | I32 | U32 => 4,
                F64 | I64 | U64 | Utf8 => 8,
            };
            table[Self::ALL[index] as usize] = (Some(Self::ALL[index]), width);
            index += 1;
        }
        table
    };

    #[inline(always)]
    pub fn from_code(code: i64) -> Result<Self> {
        let found = Self::BY_CODE.get(code as usize).and_then(|entry| entry.0);
        found.ok_or_else(|| mismatch!("data type", "the code of a numeric, boolean or UTF8 type", code))
    }

    /// Bytes per element.
    #[inline]
    pub const fn width(self) -> usize {
        let table = &Self::BY_CODE;
        table[self as usize].1 as usize
    }

    pub const fn is_real(self) -> bool {
        matches!(self, F16 | BF16 | F32 | F64)
    }

    pub const fn is_unsigned(self) -> bool {
        matches!(self, U8 | U16 | U32 | U64)
    }

    pub const fn is_integer(self) -> bool {
        self.is_unsigned() || matches!(self, I8 | I16 | I32 | I64)
    }

    pub const fn is_numeric(self) -> bool {
        self.is_real() || self.is_integer()
    }

    /// The type in which values of this type are computed: one of `F32`, `F64`, `I32`, `I64` and `U64`.
    pub const fn compute(self) -> Self {
        match self {
            F16 | BF16 | F32 => F32,
            F64 => F64,
            Self::Bool | I8 | I16 | I32 | U8 | U16 => I32,
            U32 | I64 => I64,
            U64 | Utf8 => U64,
        }
    }

    /// This type if it holds fractions, or else ND4J's default, `F32`.
    pub const fn or_real(self) -> Self {
        if self.is_real() { self } else { F32 }
    }

    /// The unsigned integer of the same width.
    pub const fn bits(self) -> Self {
        match self.width() {
            1 => U8,
            2 => U16,
            4 => U32,
            _ => U64,
        }
    }

    /// The result type of arithmetic on two arrays. As in nd4j-native, the first wins unless only the second is real.
    pub const fn paired_with(self, other: Self) -> Self {
        if other.is_real() && !self.is_real() { other } else { self }
    }

    /// A compute type in which values of both types can be compared.
    pub fn common(self, other: Self) -> Self {
        match (self.compute(), other.compute()) {
            (a, b) if a == b => a,
            (a, b) if a.is_real() || b.is_real() => F64,
            (U64, _) | (_, U64) => U64,
            _ => I64,
        }
    }
}

/// ND4J's spelling.
impl fmt::Debug for DType {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Bool => "BOOL",
            F16 => "HALF",
            BF16 => "BFLOAT16",
            F32 => "FLOAT",
            F64 => "DOUBLE",
            I8 => "INT8",
            I16 => "INT16",
            I32 => "INT32",
            I64 => "INT64",
            U8 => "UINT8",
            U16 => "UINT16",
            U32 => "UINT32",
            U64 => "UINT64",
            Utf8 => "UTF8",
        })
    }
}

/// The types that an argument accepts.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Class {
    Any,
    NotText,
    Numeric,
    Real,
    Integer,
    Boolean,
    Text,
}

impl Class {
    #[inline]
    pub fn contains(self, dtype: DType) -> bool {
        match self {
            Self::Any => true,
            Self::NotText => dtype != Utf8,
            Self::Numeric => dtype.is_numeric(),
            Self::Real => dtype.is_real(),
            Self::Integer => dtype.is_integer(),
            Self::Boolean => dtype == DType::Bool,
            Self::Text => dtype == Utf8,
        }
    }
}

impl fmt::Display for Class {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Any => "any type",
            Self::NotText => "a numeric or boolean type",
            Self::Numeric => "a numeric type",
            Self::Real => "a floating-point type",
            Self::Integer => "an integer type",
            Self::Boolean => "the type BOOL",
            Self::Text => "the type UTF8",
        })
    }
}

/// Evaluates the body with `$T` naming the Rust type of the arm that matches.
macro_rules! with_type {
    ($dtype:expr, $T:ident => $body:expr, { $($variant:ident => $type:ty,)+ ..$otherwise:ty }) => {
        match $dtype {
            $($crate::dtype::DType::$variant => {
                type $T = $type;
                $body
            })+
            _ => {
                type $T = $otherwise;
                $body
            }
        }
    };
}

/// Evaluates the body with `$T` as the [`Number`] that computes `$dtype`.
macro_rules! with_number {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::dtype::with_type!($dtype.compute(), $T => $body, {
            F32 => f32, F64 => f64, I32 => i32, I64 => i64, ..u64
        })
    };
}

/// Evaluates the body with `$T` as `f64` for `F64`, and as `f32` for any other type.
macro_rules! with_real {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::dtype::with_type!($dtype, $T => $body, { F64 => f64, ..f32 })
    };
}

/// Evaluates the body with `$T` as the [`Integer`] that computes `$dtype`.
macro_rules! with_integer {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::dtype::with_type!($dtype.compute(), $T => $body, { I32 => i32, U64 => u64, ..i64 })
    };
}

/// Evaluates the body with `$T` as the unsigned integer of `$dtype`'s width, for code that only moves data.
macro_rules! with_bits {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::dtype::with_type!($dtype.bits(), $T => $body, { U8 => u8, U16 => u16, U32 => u32, ..u64 })
    };
}

/// Evaluates the body with `$T` as the [`Element`] that stores `$dtype`. Thirteen copies: use it sparingly.
macro_rules! with_element {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::dtype::with_type!($dtype, $T => $body, {
            Bool => $crate::dtype::Bool, F16 => half::f16, BF16 => half::bf16, F32 => f32, F64 => f64,
            I8 => i8, I16 => i16, I32 => i32, I64 => i64, U8 => u8, U16 => u16, U32 => u32, ..u64
        })
    };
}

pub(crate) use {with_bits, with_element, with_integer, with_number, with_real, with_type};
