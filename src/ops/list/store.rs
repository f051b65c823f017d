//! The lists that are alive, and the handles by which calls find them.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::memory;
use crate::op::{Argument, Arguments, Strings};
use crate::ops::prelude::*;

/// Handles count up from a value that no ordinary array is likely to hold, and are never used twice.
const FIRST_HANDLE: i64 = i64::from_be_bytes(*b"LS\0\0\0\0\0\0");

type SharedList = Arc<Mutex<List>>;

static NEXT_HANDLE: AtomicI64 = AtomicI64::new(FIRST_HANDLE);
/// Each list, and how many of Java's arrays own it.
static LISTS: Mutex<BTreeMap<i64, (SharedList, usize)>> = Mutex::new(BTreeMap::new());

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Gives back one array's reference to a list, which is freed with the last.
pub fn release_list(handle: i64) {
    let mut lists = lock(&LISTS);
    match lists.get_mut(&handle) {
        Some((_, owners @ 2..)) => *owners -= 1,
        _ => drop(lists.remove(&handle)),
    }
}

#[derive(Clone)]
pub struct List {
    /// Fixed at creation, or by the first write.
    pub dtype: Option<DType>,
    pub len: usize,
    pub expandable: bool,
    elements: BTreeMap<usize, Stored>,
}

/// A private copy of an array. The elements of a UTF8 one index its own strings, as handles end with their call.
#[derive(Clone)]
struct Stored {
    values: Tensor<'static>,
    strings: Arc<Vec<Vec<u8>>>,
}

impl List {
    pub fn new(dtype: Option<DType>, len: usize, expandable: bool) -> Self {
        Self { dtype, len, expandable, elements: BTreeMap::new() }
    }

    pub fn check_write(&self, index: usize, value: &Tensor) -> Result {
        let limit = if self.expandable { i32::MAX as usize } else { self.len };
        ensure!(index < limit, "index", "one in 0..{limit}", index);
        self.dtype.map_or(Ok(()), |dtype| value.expect_dtype(dtype))
    }

    pub fn write(&mut self, index: usize, value: &Tensor, strings: &Strings) -> Result {
        self.check_write(index, value)?;
        let values = value.to_dense(value.dtype())?.named("element");
        let strings = match value.dtype() {
            DType::Utf8 => memory::try_collect(values.bits().values()?.iter().map(|&handle| strings.get(handle)))?,
            _ => Vec::new(),
        };
        self.elements.insert(index, Stored { values, strings: Arc::new(strings) });
        (self.dtype, self.len) = (Some(value.dtype()), self.len.max(index + 1));
        Ok(())
    }

    /// The place at an index; a negative one counts from the end.
    pub fn place(&self, index: i64) -> Result<usize> {
        let len = self.len as i64;
        ensure!((-len..len).contains(&index), "index", "one in a list of {len}", index);
        Ok(index.rem_euclid(len) as usize)
    }

    /// Removes the place at an index, and moves the later ones down.
    pub fn remove(&mut self, index: i64) -> Result {
        let place = self.place(index)?;
        let later = self.elements.split_off(&(place + 1));
        self.elements.remove(&place);
        self.elements.extend(later.into_iter().map(|(index, stored)| (index - 1, stored)));
        self.len -= 1;
        Ok(())
    }

    pub fn read(&self, index: usize, strings: &Strings) -> Result<Tensor<'static>> {
        let len = self.len;
        let stored = self.elements.get(&index);
        let stored = stored.ok_or_else(|| mismatch!("index", "one that was written, in a list of {len}", index))?;
        if stored.strings.is_empty() {
            return Ok(stored.values.clone());
        }
        let handles = memory::try_collect(stored.strings.iter().map(|string| strings.add(string)))?;
        Ok(Tensor::of_slice(&handles, stored.values.shape())?.to_dense(DType::U64)?.reinterpret(DType::Utf8))
    }

    pub fn read_all(&self, strings: &Strings) -> Result<Vec<Tensor<'static>>> {
        // One read beyond what was written finds any gap, however long the list claims to be.
        memory::try_collect((0..self.len.min(self.elements.len() + 1)).map(|index| self.read(index, strings)))
    }
}

/// A list, kept alive for the call even if Java drops it meanwhile.
pub struct Handle {
    id: i64,
    list: SharedList,
}

impl Handle {
    pub fn new(list: List) -> Self {
        Self { id: NEXT_HANDLE.fetch_add(1, Ordering::Relaxed), list: Arc::new(Mutex::new(list)) }
    }

    /// The list whose handle this array holds.
    pub fn of(array: &Tensor) -> Result<Self> {
        let id = if array.dtype() == DType::I64 && array.len() == 1 { array.item()? } else { 0 };
        let name = array.name();
        let issued = FIRST_HANDLE..NEXT_HANDLE.load(Ordering::Relaxed);
        ensure!(issued.contains(&id), name, "the handle that create_list returned", array);
        let list = lock(&LISTS).get(&id).map(|(list, _)| Arc::clone(list));
        let stale = || Error::failed(format_args!("{name}: the handle is stale, as its list was freed"));
        Ok(Self { id, list: list.ok_or_else(stale)? })
    }

    pub fn lock(&self) -> MutexGuard<'_, List> {
        lock(&self.list)
    }

    /// Lets `body` change the list and write the `others` outputs, after a first one that is this handle and
    /// keeps the list alive.
    pub fn give(
        self,
        call: Call,
        others: &[Spec],
        body: impl FnOnce(&mut List, &mut [TensorMut]) -> Result,
    ) -> Outcome {
        if let Some(output) = call.supplied(0) {
            output.expect_dtype(DType::I64)?;
        }
        let owned = call.list_owned_by_output();
        call.produce_many(&[&[Spec::scalar(DType::I64)], others].concat(), |outputs| {
            body(&mut self.lock(), &mut outputs[1..])?;
            outputs[0].fill(self.id)?;
            lock(&LISTS).entry(self.id).or_insert((self.list, 0)).1 += 1;
            owned.set(self.id);
            Ok(())
        })
    }
}

impl<'a> Argument<'a> for Handle {
    const KIND: &'static str = "an input that is the handle of a list";
    const BY_VALUE: bool = true;

    fn take(arguments: &mut Arguments<'a>, name: &'static str, _: crate::dtype::Class) -> Result<Option<Self>> {
        arguments.next::<Option<Tensor>>(name)?.map(|array| Self::of(&array)).transpose()
    }
}
