//! Recognises the rounding of FLOAT to bytes, and products of bytes that were widened and centred first.

use super::formula::{argument, arguments, either_way};
use super::layers::Layer;
use super::lies_along;
use super::product::{Product, transposed_if};
use crate::dtype::DType;
use crate::kernel::chain::Function;
use crate::plan::graph::{Application, Graph, Node, Value};
use crate::tensor::Tensor;

/// The last inputs of `Internal.quantised_dense`.
#[derive(Clone, Copy)]
pub struct Quantisation {
    x_zero: Value,
    x_scale: Value,
    weight_zeros: Value,
    weight_sums: Value,
    scales: Value,
}

impl Quantisation {
    pub fn inputs(self) -> [Value; 5] {
        [self.x_zero, self.x_scale, self.weight_zeros, self.weight_sums, self.scales]
    }

    pub fn of_node(node: &Node) -> Option<Self> {
        let &[x_zero, x_scale, weight_zeros, weight_sums, scales] = node.inputs.last_chunk()?;
        (node.op.name == "Internal.quantised_dense").then_some(Self {
            x_zero,
            x_scale,
            weight_zeros,
            weight_sums,
            scales,
        })
    }
}

/// A factor of the form `(cast(bytes) - zero) * scale`.
struct Dequantised {
    bytes: Value,
    zero: Option<Value>,
    scale: Option<Value>,
}

impl Dequantised {
    /// The zero point and the scale are numbers, or lie along the axis if there is one.
    fn of(graph: &Graph, value: Value, axis: Option<usize>) -> Option<Self> {
        let shape = graph.shape(value);
        let fits = |part| graph.len(part) == 1 || axis.is_some_and(|axis| lies_along(graph, part, shape, axis));
        let is_real = graph.spec(value).dtype.is_real();
        let scaled = either_way(graph, value, Function::Multiply).filter(|&[_, scale]| is_real && fits(scale));
        scaled.map(|[centred, scale]| (centred, Some(scale))).chain([(value, None)]).find_map(|(centred, scale)| {
            let (widened, zero) = match arguments(graph, centred, Function::Subtract) {
                Some([widened, zero]) => {
                    (fits(zero) && (!is_real || is_byte(graph, zero))).then_some((widened, Some(zero)))?
                }
                None => (centred, None),
            };
            let bytes =
                input_of(graph, widened, "cast").filter(|&it| has_bytes(graph, it) && graph.shape(it) == shape)?;
            Some(Self { bytes, zero, scale })
        })
    }
}

fn input_of(graph: &Graph, value: Value, op: &str) -> Option<Value> {
    graph.node(value).filter(|node| node.op.name == op)?.inputs.first().copied()
}

fn has_bytes(graph: &Graph, value: Value) -> bool {
    matches!(graph.spec(value).dtype, DType::I8 | DType::U8)
}

/// Whether each element is sure to be a number that a byte could hold.
fn is_byte(graph: &Graph, value: Value) -> bool {
    if let Some(constant) = graph.constant(value) {
        let is_small = |number: &f64| number.fract() == 0.0 && number.abs() < 256.0;
        return constant.values::<f64>().is_ok_and(|numbers| numbers.iter().all(is_small));
    }
    has_bytes(graph, narrowest(graph, input_of(graph, value, "reshape").unwrap_or(value)))
}

/// The bytes that a value was widened from, or else the value.
fn narrowest(graph: &Graph, value: Value) -> Value {
    input_of(graph, value, "cast").filter(|&narrow| has_bytes(graph, narrow)).unwrap_or(value)
}

fn cast(graph: &mut Graph, value: Value, dtype: DType) -> Option<Value> {
    graph.add(Application::new("cast", [value]).integers([dtype as i64]))
}

/// A vector of this type and length, made of a number or of so many elements. Without any, it is filled.
fn by_column(graph: &mut Graph, value: Option<Value>, fill: f64, dtype: DType, columns: usize) -> Option<Value> {
    let filled = graph.add_constant(&Tensor::constant(dtype, &[columns], fill).ok()?).ok()?;
    let Some(value) = value else { return Some(filled) };
    let flat = graph.add(Application::reshape(value, &[graph.len(value)]))?;
    let typed = cast(graph, flat, dtype)?;
    let spread = Application::new(if fill == 0.0 { "add" } else { "multiply" }, [typed, filled]);
    if graph.len(typed) == columns { Some(typed) } else { graph.add(spread) }
}

/// A product of dequantised factors, or the cast of an INT32 product of centred ones.
pub fn recognise_product(graph: &mut Graph, value: Value) -> Option<()> {
    let is_sums = |&sums: &Value| graph.spec(sums).dtype == DType::I32 && graph.is_read_once(sums);
    let product = Product::of(graph, input_of(graph, value, "cast").filter(is_sums).unwrap_or(value))?;
    let [left, right] = product.factors;
    let is_plain = product.alpha == 1.0 && product.addend.is_none() && !product.are_transposed[0];
    // Sums of INT32 would overflow where FLOAT's do not.
    let is_short = graph.spec(left).dtype == DType::I32 || *graph.shape(left).last()? < 1 << 13;
    if !is_plain || !is_short || graph.spec(value).dtype != DType::F32 || graph.shape(right).len() != 2 {
        return None;
    }
    let column_axis = usize::from(!product.are_transposed[1]);
    let x = Dequantised::of(graph, left, None)?;
    let weights = Dequantised::of(graph, right, Some(column_axis))?;
    let columns = graph.shape(right)[column_axis];
    let matrix = transposed_if(graph, product.are_transposed[1], weights.bytes)?;

    let weight_zeros = by_column(graph, weights.zero, 0.0, DType::I32, columns)?;
    let wide = cast(graph, matrix, DType::I32)?;
    let centred = graph.add(Application::new("subtract", [wide, weight_zeros]))?;
    let quantisation = Quantisation {
        x_zero: x.zero.map(|zero| narrowest(graph, zero)).or_else(|| by_column(graph, None, 0.0, DType::I32, 1))?,
        x_scale: by_column(graph, None, 1.0, DType::F32, 1)?,
        weight_zeros,
        weight_sums: graph.add(Application::new("reduce_sum", [centred]).integers([0]))?,
        scales: by_column(graph, weights.scale, 1.0, DType::F32, columns)?,
    };
    let quantisation = x.scale.map_or(Some(quantisation), |scale| rescaled(graph, quantisation, scale))?;
    let layer = Layer { quantisation: Some(quantisation), ..Layer::plain(None, [x.bytes, matrix], None) };
    graph.redefine(value, layer.application())
}

/// What changes with each call stays apart from the weights' scales, as far as it is one number.
fn rescaled(graph: &mut Graph, quantisation: Quantisation, scale: Value) -> Option<Quantisation> {
    if !graph.is_invariant(scale) && graph.number(quantisation.x_scale) == Some(1.0) {
        let is_for_x = |&[x, weights]: &[Value; 2]| graph.len(x) == 1 && graph.is_invariant(weights);
        let factors = either_way(graph, scale, Function::Multiply).find(is_for_x);
        match factors {
            Some([x_scale, rest]) => return rescaled(graph, Quantisation { x_scale, ..quantisation }, rest),
            None if graph.len(scale) == 1 => return Some(Quantisation { x_scale: scale, ..quantisation }),
            None => {}
        }
    }
    let old = quantisation.scales;
    let is_one =
        graph.constant(old).and_then(|it| it.values::<f32>().ok()).is_some_and(|it| it.iter().all(|&x| x == 1.0));
    let new = by_column(graph, Some(scale), 1.0, DType::F32, graph.len(old))?;
    let scales = if is_one { new } else { graph.add(Application::new("multiply", [old, new]))? };
    Some(Quantisation { scales, ..quantisation })
}

/// A product with a number, or with one for each column.
pub fn absorb_scale(graph: &mut Graph, value: Value) -> Option<()> {
    let shape = graph.shape(value);
    let (layer, scale) = either_way(graph, value, Function::Multiply).find_map(|[sums, scale]| {
        let layer = Layer::open(graph, sums).filter(|it| it.bias.is_none() && it.residual.is_none())?;
        let fits = graph.len(scale) == 1 || lies_along(graph, scale, shape, shape.len() - 1);
        (fits && graph.shape(sums) == shape).then_some((layer, scale))
    })?;
    let quantisation = rescaled(graph, layer.quantisation?, scale)?;
    graph.redefine(value, Layer { quantisation: Some(quantisation), ..layer }.application())
}

/// The zero point of ONNX's `DynamicQuantizeLinear`, `-rint(least / scale)`, and with it the scale.
pub fn recognise_calibration(graph: &mut Graph, zero_point: Value) -> Option<()> {
    let rounded = argument(graph, zero_point, Function::Negate)?;
    let [least, scale] = arguments(graph, input_of(graph, rounded, "TransformStrict.rint")?, Function::Divide)?;
    let inputs = |value, op| graph.node(value).filter(|node| node.op.name == op).map(|node| &node.inputs[..]);
    let &[is_flat, one, share] = inputs(scale, "Where")? else { return None };
    let [range, steps] = arguments(graph, share, Function::Divide)?;
    let [largest, subtrahend] = arguments(graph, range, Function::Subtract)?;
    let &[tested, zero] = inputs(is_flat, "equals")? else { return None };
    let extreme = |value, function, reduction| {
        let [reduced, _] = arguments(graph, value, function).filter(|&[_, bound]| bound == zero)?;
        input_of(graph, reduced, reduction).filter(|_| graph.shape(value).is_empty())
    };
    let x = extreme(least, Function::Minimum, "ReduceSame.reduce_min")?;
    let fits = extreme(largest, Function::Maximum, "ReduceSame.reduce_max") == Some(x)
        && [subtrahend, tested] == [least, range]
        && [zero, one, steps].map(|it| graph.number(it)) == [0.0, 1.0, 255.0].map(Some);
    let both = graph.add(fits.then(|| Application::new("Internal.calibrate", [x]))?)?;
    graph.redefine(scale, Application::new("strided_slice", [both]).integers(element(0)))?;
    graph.redefine(zero_point, Application::new("strided_slice", [both]).integers(element(1)))
}

/// The arguments with which `strided_slice` picks one element of a vector. The masks make it drop the axis.
fn element(index: i64) -> [i64; 8] {
    [0, 0, 0, 0, 1, index, index + 1, 1]
}

/// The result of `calibrate`, if this scale and this zero point are its two elements. Steps can read them there.
fn calibration_of(graph: &Graph, parameters: [Value; 2]) -> Option<Value> {
    let [for_scale, for_zero] = [0, 1].map(|index| {
        let slice = graph.node(parameters[index]).filter(|node| node.op.name == "strided_slice")?;
        (slice.attributes.integers[..] == element(index as i64)).then(|| slice.inputs[0])
    });
    for_scale.filter(|&both| for_zero == Some(both) && input_of(graph, both, "Internal.calibrate").is_some())
}

/// Spares a layer the steps that take its input's calibration apart.
pub fn read_calibration(graph: &mut Graph, value: Value) -> Option<()> {
    let layer = Layer::of_node(graph.node(value)?)?;
    let old = layer.quantisation?;
    let zero = input_of(graph, old.x_zero, "cast").filter(|_| graph.spec(old.x_zero).dtype == DType::U8)?;
    let both = calibration_of(graph, [old.x_scale, zero])?;
    let quantisation = Some(Quantisation { x_zero: both, x_scale: both, ..old });
    graph.redefine(value, Layer { quantisation, ..layer }.application())
}

/// `cast(clip(rint(x / scale) + zero_point))`, with one scale for all elements.
pub fn recognise_rounding(graph: &mut Graph, value: Value) -> Option<()> {
    let own_input = |value, op| input_of(graph, value, op).filter(|&input| graph.is_read_once(input));
    let clipped = own_input(value, "cast")?;
    let steps = own_input(clipped, "clipbyvalue")?;
    let range = *graph.node(clipped)?.attributes.floats.first_chunk::<2>()?;
    let shifted = either_way(graph, steps, Function::Add).map(|[rounded, zero]| (rounded, Some(zero)));
    let ([x, scale], zero) = shifted.chain([(steps, None)]).find_map(|(rounded, zero)| {
        let quotient = own_input(rounded, "TransformStrict.rint").filter(|_| graph.is_read_once(rounded))?;
        Some((arguments(graph, quotient, Function::Divide)?, zero))
    })?;
    let zero = zero.or_else(|| graph.add_constant(&Tensor::zero(DType::F32).ok()?).ok())?;
    (graph.len(scale) == 1 && graph.len(zero) == 1).then_some(())?;
    let [scale, zero] = calibration_of(graph, [scale, zero]).map_or([scale, zero], |both| [both; 2]);
    let code = graph.spec(value).dtype as i64;
    graph.redefine(value, Application::new("Internal.quantise", [x, scale, zero]).floats(range).integers([code]))
}

#[cfg(test)]
mod tests {
    use crate::dtype::DType::{self, F32, I8, I32, U8};
    use crate::plan::testing::{Item, Sketch};

    fn typed(sketch: &mut Sketch, dtype: DType, op: &str, inputs: &[Item]) -> Item {
        let result = sketch.op_with(op, inputs, &[dtype as i64][..usize::from(op == "cast")]);
        sketch.declare(dtype);
        result
    }

    fn centred(sketch: &mut Sketch, dtype: DType, operands: [Item; 2]) -> Item {
        let wide = operands.map(|operand| typed(sketch, dtype, "cast", &[operand]));
        typed(sketch, dtype, "subtract", &wide)
    }

    #[test]
    fn an_integer_product_takes_in_zero_points_scales_and_what_follows() {
        for [left, right] in [[U8, I8], [U8, U8], [I8, I8], [I8, U8]] {
            for zeros in [&[][..], &[70]] {
                let mut sketch = Sketch::default();
                let x = [sketch.whole_placeholder(left, &[3, 7, 90]), sketch.whole_placeholder(left, &[])];
                let weights = [sketch.whole_variable(right, &[90, 70]), sketch.whole_variable(right, zeros)];
                let [scale, bias] = [zeros, &[70]].map(|shape| sketch.whole_variable(F32, shape));
                let factors = [x, weights].map(|factor| centred(&mut sketch, I32, factor));
                let sums = typed(&mut sketch, I32, "matmul", &factors);
                let real = typed(&mut sketch, F32, "cast", &[sums]);
                let scaled = typed(&mut sketch, F32, "multiply", &[scale, real]);
                let biased = typed(&mut sketch, F32, "add", &[scaled, bias]);
                let y = typed(&mut sketch, F32, "relu", &[biased]);
                assert!(sketch.steps(&[y]).ends_with("quantised_dense+bias+relu"));
            }
        }
    }

    #[test]
    fn a_product_of_dequantised_factors_is_one_of_bytes_if_the_scales_can_wait() {
        for (scales, last_step) in [([1, 4], "quantised_dense"), ([4, 1], "dense")] {
            let mut sketch = Sketch::default();
            let x = [sketch.whole_placeholder(U8, &[5, 4]), sketch.whole_placeholder(U8, &[])];
            let weights = [sketch.whole_variable(I8, &[4, 4]), sketch.whole_variable(I8, &[])];
            let scale = sketch.whole_variable(F32, &scales);
            let [x, weights] = [x, weights].map(|factor| centred(&mut sketch, F32, factor));
            let weights = typed(&mut sketch, F32, "multiply", &[weights, scale]);
            let y = typed(&mut sketch, F32, "matmul", &[x, weights]);
            assert_eq!(sketch.steps(&[y]).split(' ').next_back(), Some(last_step));
        }
    }

    #[test]
    fn rounding_to_bytes_is_one_step() {
        for (dtype, range) in [(U8, [0.0, 255.0]), (I8, [-128.0, 127.0])] {
            let mut sketch = Sketch::default();
            let [x, zero] = [&[40, 9][..], &[]].map(|shape| sketch.whole_placeholder(F32, shape));
            let scale = sketch.number(0.4);
            let scale = typed(&mut sketch, F32, "cast", &[scale]);
            let quotient = typed(&mut sketch, F32, "divide", &[x, scale]);
            let rounded = typed(&mut sketch, F32, "TransformStrict.rint", &[quotient]);
            let shifted = typed(&mut sketch, F32, "add", &[rounded, zero]);
            let clipped = typed(&mut sketch, F32, "clipbyvalue", &[shifted]);
            sketch.attributes().floats.extend(range);
            let y = typed(&mut sketch, dtype, "cast", &[clipped]);
            assert_eq!(sketch.steps(&[y]), "quantise");
        }
    }
}
