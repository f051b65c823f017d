//! Printing to the process's standard output.

use std::io::Write;

use crate::op::Strings;
use crate::ops::prelude::*;

/// The elements that are shown at each end of a longer array.
const EDGE: usize = 500;

fn text(strings: &Strings, handle: &Tensor) -> Result<String> {
    Ok(String::from_utf8_lossy(&strings.get(handle.bits().item()?)?).into_owned())
}

/// The elements in row-major order.
fn elements(x: &Tensor, strings: &Strings) -> Result<String> {
    let show = |position| -> Result<String> {
        let element = x.sub_array(x.rank(), position);
        Ok(match x.dtype() {
            DType::Utf8 => format!("{:?}", text(strings, &element)?),
            DType::Bool => element.item::<Bool>()?.get().to_string(),
            dtype => with_number!(dtype, T => format!("{:?}", element.item::<T>()?)),
        })
    };
    let hidden = EDGE..x.len().saturating_sub(EDGE).max(EDGE);
    let mut shown = (0..x.len().min(EDGE)).chain(hidden.end..x.len()).map(show).collect::<Result<Vec<_>>>()?;
    if !hidden.is_empty() {
        shown.insert(EDGE, "...".to_owned());
    }
    Ok(shown.join(", "))
}

/// Prints a line when the op runs, and gives an INT32 zero.
fn print(call: Call, line: impl FnOnce() -> Result<String>) -> Outcome {
    call.produce(Spec::scalar(DType::I32), |out| {
        writeln!(std::io::stdout(), "{}", line()?).map_err(Error::failed)?;
        out.clear()
    })
}

/// Prints the array's type, shape and elements, after a message if there is one.
#[op(arity(1, 1, 0, 0), in_place, effect = Report)]
fn print_variable(call: Call, #[any] x: Tensor, #[text] message: Option<Tensor>) -> Outcome {
    let strings = call.strings();
    let prefix = message.map(|message| text(strings, &message)).transpose()?.map(|message| message + ": ");
    print(call, || Ok(format!("{}{x:?} [{}]", prefix.unwrap_or_default(), elements(&x, strings)?)))
}

/// Prints where the array lies, which is always the host's memory.
#[op(arity(1, 1, 0, 0), in_place, effect = Report)]
fn print_affinity(call: Call, #[any] x: Tensor) -> Outcome {
    print(call, || Ok(format!("{x:?} lies in host memory, with strides {:?}", x.layout().strides())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn elements_come_in_row_major_order() -> Result {
        let x = Tensor::of_slice(&[1.5f32, 2.0, 3.0, 4.0], &[2, 2])?.transpose();
        assert_eq!(elements(&x, &Strings::default())?, "1.5, 3.0, 2.0, 4.0");
        Ok(())
    }

    #[test]
    fn the_middle_of_a_long_array_is_left_out() -> Result {
        let values: Vec<i32> = (0..2000).collect();
        let line = elements(&Tensor::of_slice(&values, &[2000])?, &Strings::default())?;
        assert!(line.starts_with("0, 1, ") && line.contains("499, ..., 1500") && line.ends_with("1999"));
        Ok(())
    }
}
