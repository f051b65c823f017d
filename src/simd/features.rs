//! Instructions for narrow types, which CPUs of one [`Level`](super::Level) may have or lack.

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Feature {
    /// Dot products of bytes in AVX2's registers.
    AvxVnni,
    /// Dot products of bytes in AVX-512's registers.
    Avx512Vnni,
    /// Dot products of BFLOAT16 pairs, and rounding to that type.
    Avx512Bf16,
    /// Products of whole tiles, of BFLOAT16 and of bytes. It comes with [`Self::Avx512Bf16`].
    Amx,
    /// Dot products of bytes in NEON's registers.
    NeonDot,
}

impl Feature {
    /// Whether this process may use the feature. `ND4J_RUST_CPU` turns it off with the level that it extends.
    pub fn is_available(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        use super::{Level, level};
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::AvxVnni => level() >= Level::Avx2 && is_x86_feature_detected!("avxvnni"),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512Vnni => level() == Level::Avx512 && is_x86_feature_detected!("avx512vnni"),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512Bf16 => {
                level() == Level::Avx512
                    && is_x86_feature_detected!("avx512bw")
                    && is_x86_feature_detected!("avx512bf16")
            }
            #[cfg(all(target_arch = "x86_64", target_os = "linux"))]
            Self::Amx => Self::Avx512Bf16.is_available() && *amx::PERMITTED,
            #[cfg(target_arch = "aarch64")]
            Self::NeonDot => {
                super::cap() > super::Level::Baseline && std::arch::is_aarch64_feature_detected!("dotprod")
            }
            _ => false,
        }
    }
}

#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod amx {
    use std::arch::x86_64::__cpuid_count;
    use std::sync::LazyLock;

    /// AMX-BF16, AMX-TILE and AMX-INT8 in CPUID's leaf 7. Stable Rust's detection does not know them.
    const CPUID_BITS: u32 = 1 << 22 | 1 << 24 | 1 << 25;
    const ARCH_REQ_XCOMP_PERM: libc::c_ulong = 0x1023;
    const XFEATURE_XTILEDATA: libc::c_ulong = 18;

    /// Linux lends the tile registers only to a process that asks, because they add 8 KiB to a signal's frame. So we
    /// ask at the first product that could use them. Kernels before 5.16 refuse, and so do some sandboxes.
    pub static PERMITTED: LazyLock<bool> = LazyLock::new(|| {
        // SAFETY: this request takes no pointers, and changes nothing but the permission.
        let request = || unsafe { libc::syscall(libc::SYS_arch_prctl, ARCH_REQ_XCOMP_PERM, XFEATURE_XTILEDATA) };
        __cpuid_count(7, 0).edx & CPUID_BITS == CPUID_BITS && request() == 0
    });
}
