//! Storage types and the conversions between them.

use std::fmt::Debug;

use bytemuck::{Pod, Zeroable};
use half::{bf16, f16};

use super::DType;

mod sealed {
    pub trait Sealed {}
}

/// A Rust type that stores one of ND4J's.
///
/// Conversions follow C: fractions are cut off, and integers wrap into narrower ones. Floats beyond the range of a
/// 32-bit or 64-bit integer, which C leaves undefined, saturate.
///
/// It is sealed, because unsafe code reads an array of [`Self::DTYPE`] as a slice of `Self`.
pub trait Element: sealed::Sealed + Pod + Send + Sync + Debug {
    const DTYPE: DType;

    fn cast<U: Element>(self) -> U;
    fn from_f32(value: f32) -> Self;
    fn from_f64(value: f64) -> Self;
    fn from_i32(value: i32) -> Self;
    fn from_i64(value: i64) -> Self;
    fn from_u64(value: u64) -> Self;
}

/// A boolean as Java may have left it: any byte but 0 is true.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct Bool(u8);

impl Bool {
    #[inline(always)]
    pub const fn new(value: bool) -> Self {
        Self(value as u8)
    }

    #[inline(always)]
    pub const fn get(self) -> bool {
        self.0 != 0
    }
}

macro_rules! element {
    ($type:ty, $dtype:ident, $from:ident($own:ident => $widened:expr),
     $value:ident => $of_real:expr, $of_integer:expr) => {
        impl sealed::Sealed for $type {}

        const _: () = assert!(size_of::<$type>() == DType::$dtype.width());

        #[allow(clippy::unnecessary_cast)]
        impl Element for $type {
            const DTYPE: DType = DType::$dtype;

            #[inline(always)]
            fn cast<U: Element>(self) -> U {
                let $own = self;
                U::$from($widened)
            }

            element!(@from $value, from_f32(f32) $of_real, from_f64(f64) $of_real);
            element!(@from $value, from_i32(i32) $of_integer, from_i64(i64) $of_integer, from_u64(u64) $of_integer);
        }
    };
    (@from $value:ident, $($name:ident($source:ty) $conversion:expr),+) => {$(
        #[inline(always)]
        fn $name($value: $source) -> Self {
            $conversion
        }
    )+};
}

element!(Bool, Bool, from_i32(x => x.get().into()), v => Self::new(v != 0.0), Self::new(v != 0));
element!(f16, F16, from_f32(x => x.to_f32()), v => f16::from_f32(v as f32), f16::from_f32(v as f32));
element!(bf16, BF16, from_f32(x => x.to_f32()), v => bf16::from_f32(v as f32), bf16::from_f32(v as f32));
element!(f32, F32, from_f32(x => x), v => v as f32, v as f32);
element!(f64, F64, from_f64(x => x), v => v as f64, v as f64);
element!(i8, I8, from_i32(x => x.into()), v => v as i32 as i8, v as i8);
element!(i16, I16, from_i32(x => x.into()), v => v as i32 as i16, v as i16);
element!(i32, I32, from_i32(x => x), v => v as i32, v as i32);
element!(i64, I64, from_i64(x => x), v => v as i64, v as i64);
element!(u8, U8, from_i32(x => x.into()), v => v as i32 as u8, v as u8);
element!(u16, U16, from_i32(x => x.into()), v => v as i32 as u16, v as u16);
element!(u32, U32, from_i64(x => x.into()), v => v as i64 as u32, v as u32);
element!(u64, U64, from_u64(x => x), v => if v < 0.0 { v as i64 as u64 } else { v as u64 }, v as u64);
