//! Making a list, and getting single arrays into and out of it.

use super::store::{Handle, List};
use crate::ops::prelude::*;

/// A new list: its handle, and TensorFlow's flow value. Its size is an integer argument or an input. It grows when
/// written beyond its end, unless it has a size other than 0 as an argument and the flag is not set.
#[op(arity(-2, 2, -2, 0), aliases("TensorArrayCreateV3", "TensorArrayV3", "tensorarraycreatev3", "tensorarrayv3"), effect = State)]
fn create_list(
    call: Call,
    #[input] size_array: Option<usize>,
    size: Option<usize>,
    #[flag] expandable: Option<bool>,
    dtype: Option<DType>,
) -> Outcome {
    let len = size.or(size_array).unwrap_or(0);
    ensure!(i32::try_from(len).is_ok(), "size", "less than 2^31", len);
    let list = List::new(dtype, len, expandable.unwrap_or(size.is_none_or(|size| size == 0)));
    Handle::new(list).give(call, &[Spec::scalar(DType::F32)], |_, flow| flow[0].clear())
}

fn index(array: Option<usize>, argument: Option<usize>) -> Result<usize> {
    array.or(argument).ok_or_else(|| mismatch!("index", "one more input or an integer argument", Nothing))
}

/// Stores a copy of an array at an index, which is a third input or an integer argument. Gives the handle again.
#[op(arity(2, 1, -2, 0), aliases("TensorArrayWriteV3", "tensorarraywritev3"), effect = State)]
fn write_list(
    call: Call,
    list: Handle,
    #[any] value: Tensor,
    #[input] index_array: Option<usize>,
    index: Option<usize>,
) -> Outcome {
    let index = self::index(index_array, index)?;
    let strings = call.strings();
    list.lock().check_write(index, &value)?;
    list.give(call, &[], |list, _| list.write(index, &value, strings))
}

/// The array at an index, which is a second input or an integer argument.
#[op(arity(1, 1, 0, 0), aliases("TensorArrayReadV3", "tensorarrayreadv3"), effect = State)]
fn read_list(call: Call, list: Handle, #[input] index_array: Option<usize>, index: Option<usize>) -> Outcome {
    let element = list.lock().read(self::index(index_array, index)?, call.strings())?;
    call.give(&element)
}

/// The number of places in the list, as an INT32 scalar.
#[op(arity(1, 1, 0, 0), aliases("TensorArraySizeV3", "tensorarraysizev3"), effect = State)]
fn size_list(call: Call, list: Handle) -> Outcome {
    call.produce(Spec::scalar(DType::I32), |out| out.fill(list.lock().len as u64))
}

/// A new list with the same arrays.
#[op(arity(1, 1, 0, 0), aliases("TensorArrayIdentityV3", "tensorarrayidentityv3"), effect = State)]
fn clone_list(call: Call, list: Handle) -> Outcome {
    let copy = list.lock().clone();
    Handle::new(copy).give(call, &[], |_, _| Ok(()))
}

/// Removes the place at an index, and moves the later ones down. The index is a second input or an integer argument,
/// and -1, the last place, by default. Gives the handle again.
#[op(arity(-2, 1, -2, 0), effect = State)]
fn delete_list(call: Call, list: Handle, #[input] index_array: Option<i64>, #[default(-1)] index: i64) -> Outcome {
    let index = index_array.unwrap_or(index);
    list.lock().place(index)?;
    list.give(call, &[], |list, _| list.remove(index))
}
