//! Cutting strings at a delimiter. An empty one cuts between characters.

use crate::memory;
use crate::op::Strings;
use crate::ops::prelude::*;

/// The pieces of all the strings, and how many each has.
fn pieces(x: &Tensor, delimiter: &Tensor, strings: &Strings) -> Result<(Tensor<'static>, Vec<usize>)> {
    let decoded = |name, handle| {
        String::from_utf8(strings.get(handle)?).map_err(|error| mismatch!(name, "valid UTF-8", error.utf8_error()))
    };
    let delimiter = decoded("delimiter", delimiter.bits().item()?)?;
    let mut handles = Vec::new();
    let counts = memory::try_collect(x.bits().values()?.iter().map(|&handle| {
        let (string, before) = (decoded("x", handle)?, handles.len());
        for piece in string.split(&delimiter).filter(|piece| !(piece.is_empty() && delimiter.is_empty())) {
            memory::reserve(&mut handles, 1)?;
            handles.push(strings.add(piece.as_bytes())?);
        }
        Ok(handles.len() - before)
    }))?;
    Ok((Tensor::of_slice(&handles, &[handles.len()])?.to_dense(DType::U64)?.reinterpret(DType::Utf8), counts))
}

/// The pieces of all the strings, in one vector.
#[op(arity(2, 1, 0, 0), in_place)]
fn split_string(call: Call, #[text] x: Tensor, #[text] delimiter: Tensor) -> Outcome {
    let (pieces, _) = pieces(&x, &delimiter, call.strings())?;
    call.give(&pieces)
}

/// The pieces of the strings as a sparse array: a flat vector of each piece's coordinates, which are those of its
/// string and its place in that, and a vector of the pieces.
#[op(arity(2, 2, 0, 0))]
fn compat_string_split(call: Call, #[text] x: Tensor, #[text] delimiter: Tensor) -> Outcome {
    let (pieces, counts) = pieces(&x, &delimiter, call.strings())?;
    let specs = [Spec::new(DType::I64, &[pieces.len() * (x.rank() + 1)]), pieces.spec()];
    call.reshaping().produce_all(specs, |[coordinates, values]| {
        values.assign(&pieces)?;
        coordinates.write(|coordinates: &mut [i64]| {
            let places =
                counts.iter().enumerate().flat_map(|(string, &count)| (0..count).map(move |place| (string, place)));
            for (point, (mut string, place)) in coordinates.chunks_mut(x.rank() + 1).zip(places) {
                point[x.rank()] = place as i64;
                for (coordinate, size) in point.iter_mut().zip(x.shape()).rev() {
                    (*coordinate, string) = ((string % size) as i64, string / size);
                }
            }
            Ok(())
        })
    })
}
