//! The record that `#[op]` makes of each op.

use std::fmt::Write;

use super::{Arguments, Call, Outcome};

/// Every op, gathered by the linker.
#[allow(unsafe_code, reason = "the macro names a link section")]
#[linkme::distributed_slice]
pub static REGISTRY: [Op];

/// A namespace of ops, and the Java class of their natives. Numbers repeat between tables, and so do names.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Table {
    Custom,
    Internal,
    Scalar,
    ScalarBool,
    TransformSame,
    TransformStrict,
    TransformFloat,
    TransformBool,
    TransformAny,
    Pairwise,
    PairwiseBool,
    Broadcast,
    BroadcastBool,
    ReduceSame,
    ReduceFloat,
    ReduceBool,
    ReduceLong,
    IndexReduce,
    SummaryStats,
    Reduce3,
    Random,
}

/// What an op does besides computing its outputs from its arguments.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Effect {
    None,
    /// It uses the thread's generator.
    Random,
    /// It prints, or exists in order to fail, so it must run even if nothing reads its outputs.
    Report,
    /// It makes, reads or changes a tensor list or a graph's plans.
    State,
}

pub struct Op {
    pub table: Table,
    pub name: &'static str,
    /// Its `opNum()` in nd4j-api, or -1 if it goes by name.
    pub number: i32,
    /// The name from which its hash comes: its own, unless nd4j-native lists it as another op's alias. It is
    /// empty for the graph constructs, which have no hash.
    pub hash_of: &'static str,
    pub aliases: &'static [&'static str],
    /// Inputs, outputs, integers and floats as nd4j-native lists them, which nd4j-api checks. Negative ones vary.
    pub arity: [i32; 4],
    pub in_place: bool,
    pub effect: Effect,
    /// Whether it changes an input: it has a `TensorMut` parameter.
    pub writes_input: bool,
    /// Whether its results are its inputs' elements under other strides, so that its step need not copy them.
    pub is_view: bool,
    /// Whether it can keep packings of its inputs, so that Java should give their versions.
    pub packs: bool,
    /// For each parameter, whether it is among [`Self::value_inputs`].
    pub by_value: &'static [bool],
    pub summary: &'static str,
    pub parameters: &'static [&'static str],
    pub module: &'static str,
    pub run: for<'a> fn(Call<'a>, &mut Arguments<'a>) -> Outcome,
}

impl Op {
    /// Whether the same arguments always give the same outputs, and nothing else happens.
    pub fn is_pure(&self) -> bool {
        self.effect == Effect::None && !self.writes_input
    }

    /// The parameters with an input whose values the op may need to plan its outputs.
    pub fn value_inputs(&self) -> impl Iterator<Item = &'static str> {
        self.parameters.iter().zip(self.by_value).filter(|&(_, &by_value)| by_value).map(|(&name, _)| name)
    }

    /// What SameDiff files call the op: the table hash of Numerical Recipes, over the name in UTF-16.
    pub fn hash(&self) -> i64 {
        static TABLE: [u64; 256] = {
            let (mut table, mut state, mut step) = ([0; 256], 0x544B_2FBA_CAAF_1684_u64, 0);
            while step < 256 * 31 {
                state ^= state >> 7;
                state ^= state << 11;
                state ^= state >> 10;
                table[step / 31] = state;
                step += 1;
            }
            table
        };
        if self.hash_of.is_empty() {
            return -1;
        }
        let mix = |hash: u64, byte: u8| hash.wrapping_mul(7_664_345_821_815_920_749) ^ TABLE[usize::from(byte)];
        self.hash_of.encode_utf16().flat_map(u16::to_le_bytes).fold(0xBB40_E64D_A205_B064, mix) as i64
    }
}

pub fn sorted_ops() -> Vec<&'static Op> {
    let mut ops: Vec<_> = REGISTRY.iter().collect();
    ops.sort_by_key(|op| (op.table, op.name));
    ops
}

/// The table from which Java builds its registry; `docs/call-frame.md` has the columns.
pub fn describe_ops() -> String {
    sorted_ops().into_iter().fold(String::new(), |mut text, op| {
        let Op { table, name, number, arity: [inputs, outputs, integers, floats], .. } = op;
        let (hash, in_place, aliases) = (op.hash(), u8::from(op.in_place), op.aliases.join(","));
        let arity = format_args!("{inputs}\t{outputs}\t{integers}\t{floats}");
        let input_use = if op.writes_input { 2 } else { u8::from(op.packs) };
        // Writing to a string cannot fail.
        let _ = writeln!(text, "{table:?}\t{name}\t{number}\t{hash}\t{arity}\t{in_place}\t{aliases}\t{input_use}");
        text
    })
}
