//! A graph as Java describes it, whatever the shapes of its inputs. `docs/call-frame.md` has the encoding.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use crate::dtype::DType;
use crate::error::{Error, Result, ensure, mismatch};
use crate::memory;
use crate::op::{Attributes, Effect, Op, REGISTRY, Table};

/// An op, and its name after that of its table unless it is a custom op: `matmul`, `Scalar.relu`.
#[derive(Clone, Copy)]
pub struct NamedOp {
    pub name: &'static str,
    pub op: &'static Op,
}

impl NamedOp {
    pub fn find(name: &str) -> Result<Self> {
        static BY_NAME: LazyLock<HashMap<String, &Op>> = LazyLock::new(|| {
            let qualified = |op: &Op| match op.table {
                Table::Custom => op.name.to_owned(),
                table => format!("{table:?}.{}", op.name),
            };
            REGISTRY.iter().map(|op| (qualified(op), op)).collect()
        });
        let (name, op) = BY_NAME.get_key_value(name).ok_or_else(|| mismatch!("op", "the name of one", name))?;
        Ok(Self { name, op })
    }

    /// Adds the op and the variable that it computes to an error's message.
    pub fn blame(self, variable: &str, error: Error) -> Error {
        match error {
            Error::OutOfMemory(_) => error,
            _ => Error::failed(format_args!("op [{}] for variable \"{variable}\": {error}", self.name)),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Placeholder,
    /// A weight that training changes.
    Variable,
    Constant,
}

pub struct SourceInput {
    pub name: Arc<str>,
    pub role: Role,
}

pub struct SourceNode {
    pub op: NamedOp,
    /// The name of its first output.
    pub variable: Arc<str>,
    /// The graph's inputs are numbered first, and then each node's outputs.
    pub inputs: Vec<usize>,
    /// The types that the graph declares for its outputs.
    pub types: Vec<DType>,
    pub attributes: Attributes,
    /// Whether nd4j-api would work out the output's shape, which agrees with ours only in the plain cases.
    pub is_shaped_in_java: bool,
}

/// Each node comes after those that it reads.
#[derive(Default)]
pub struct Source {
    pub inputs: Vec<SourceInput>,
    pub nodes: Vec<SourceNode>,
    pub outputs: Vec<usize>,
}

struct Reader<'a> {
    words: &'a [i64],
    texts: &'a [String],
}

impl<'a> Reader<'a> {
    fn ended() -> Error {
        Error::failed("the graph's description ends early")
    }

    fn word(&mut self) -> Result<i64> {
        self.words.split_off_first().copied().ok_or_else(Self::ended)
    }

    fn list(&mut self) -> Result<&'a [i64]> {
        let len = self.word()? as usize;
        self.words.split_off(..len).ok_or_else(Self::ended)
    }

    fn text(&mut self) -> Result<&'a str> {
        self.texts.split_off_first().map(String::as_str).ok_or_else(Self::ended)
    }

    /// A list of values, of which `known` exist so far.
    fn values(&mut self, known: usize) -> Result<Vec<usize>> {
        memory::try_collect(self.list()?.iter().map(|&value| {
            ensure!((0..known as i64).contains(&value), "value", "one of the first {known}", value);
            Ok(value as usize)
        }))
    }

    fn types(&mut self) -> Result<Vec<DType>> {
        memory::try_collect(self.list()?.iter().map(|&code| DType::from_code(code)))
    }

    fn node(&mut self, known: usize) -> Result<SourceNode> {
        Ok(SourceNode {
            op: NamedOp::find(self.text()?)?,
            variable: self.text()?.into(),
            inputs: self.values(known)?,
            types: self.types()?,
            is_shaped_in_java: self.word()? != 0,
            attributes: Attributes {
                integers: self.list()?.into(),
                floats: self.list()?.iter().map(|&bits| f64::from_bits(bits as u64)).collect(),
                booleans: self.list()?.iter().map(|&flag| flag != 0).collect(),
                dtypes: self.types()?.into(),
                texts: (0..self.word()?).map(|_| self.text().map(str::to_owned)).collect::<Result<_>>()?,
            },
        })
    }
}

impl Source {
    pub fn decode(words: &[i64], texts: &[String]) -> Result<Self> {
        let mut reader = Reader { words, texts };
        let mut source = Self::default();
        for &code in reader.list()? {
            let role = [Role::Placeholder, Role::Variable, Role::Constant].get(code as usize).copied();
            let role = role.ok_or_else(|| mismatch!("role", "0, 1 or 2", code))?;
            source.inputs.push(SourceInput { name: reader.text()?.into(), role });
        }
        let mut known = source.inputs.len();
        for _ in 0..reader.word()? {
            let node = reader.node(known)?;
            known += node.types.len();
            source.nodes.push(node);
        }
        source.outputs = reader.values(known)?;
        source.check_effects()?;
        Ok(source)
    }

    /// A plan orders its steps by what they read alone. So each random op must depend on the one before, or it might
    /// get other numbers than in SameDiff's own order.
    fn check_effects(&self) -> Result {
        let mut draws_before = vec![0; self.inputs.len()];
        let mut draws = 0;
        for node in &self.nodes {
            let refuse = |reason| Err(node.op.blame(&node.variable, Error::failed(reason)));
            let mut own = node.inputs.iter().map(|&input| draws_before[input]).max().unwrap_or(0);
            match node.op.op.effect {
                _ if node.op.op.is_pure() => {}
                Effect::Random if own == draws => (own, draws) = (own + 1, draws + 1),
                Effect::Random => return refuse("it draws random numbers in no fixed order with another op"),
                _ => return refuse("it does more than compute its outputs"),
            }
            draws_before.extend(node.types.iter().map(|_| own));
        }
        Ok(())
    }
}
