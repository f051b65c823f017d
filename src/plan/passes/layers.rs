//! Moves a bias, a residual and an activation into the product or the convolution before them.

use smallvec::SmallVec;

use super::formula::{Formula, formula};
use super::product::{Product, transposed_if};
use super::quantised::Quantisation;
use super::{are_like, lies_along};
use crate::kernel::chain::Function;
use crate::kernel::finish::Activation;
use crate::layout::Shape;
use crate::plan::graph::{Application, Graph, Node, Value};

/// The arguments of `conv2d` and `depthwise_conv2d`.
#[derive(Clone)]
pub struct Convolution {
    pub is_depthwise: bool,
    settings: SmallVec<[i64; 12]>,
}

impl Convolution {
    pub fn has_channels_last(&self) -> bool {
        self.settings.get(9).is_some_and(|&format| format != 0)
    }

    /// The axis of the weights that has a place for each channel of the output, if there is one such.
    pub fn filter_axis(&self) -> usize {
        let [inputs, outputs] = match self.settings.get(10) {
            Some(1) => [1, 0],
            Some(2) => [3, 0],
            _ => [2, 3],
        };
        if self.is_depthwise { inputs } else { outputs }
    }
}

/// `activation(x * weights + bias + residual)`.
#[derive(Clone)]
pub struct Layer {
    /// Without one, it is a dense layer.
    pub convolution: Option<Convolution>,
    /// With one, it is a dense layer of bytes.
    pub quantisation: Option<Quantisation>,
    pub x: Value,
    pub weights: Value,
    pub bias: Option<Value>,
    pub residual: Option<Value>,
    pub activation: Activation,
}

impl Layer {
    pub fn plain(convolution: Option<Convolution>, [x, weights]: [Value; 2], bias: Option<Value>) -> Self {
        Self { convolution, quantisation: None, x, weights, bias, residual: None, activation: Activation::Identity }
    }

    pub fn application(&self) -> Application {
        let op = match (&self.convolution, self.quantisation) {
            (Some(_), _) => "Internal.convolve",
            (None, Some(_)) => "Internal.quantised_dense",
            (None, None) => "Internal.dense",
        };
        let inputs = [self.x, self.weights].into_iter().chain(self.bias).chain(self.residual);
        Application::new(op, inputs.chain(self.quantisation.into_iter().flat_map(Quantisation::inputs)))
            .booleans([self.bias.is_some(), self.residual.is_some()])
            .booleans(self.convolution.iter().map(|convolution| convolution.is_depthwise))
            .integers([self.activation as i64])
            .integers(self.convolution.iter().flat_map(|convolution| convolution.settings.clone()))
    }

    /// The inverse of [`Self::application`].
    pub fn of_node(node: &Node) -> Option<Self> {
        let (flags, integers) = (&node.attributes.booleans, &node.attributes.integers);
        let convolution = match node.op.name {
            "Internal.dense" | "Internal.quantised_dense" => None,
            "Internal.convolve" => Some(Convolution { is_depthwise: flags[2], settings: integers[1..].into() }),
            _ => return None,
        };
        Some(Self {
            quantisation: Quantisation::of_node(node),
            residual: flags[1].then(|| node.inputs[2 + usize::from(flags[0])]),
            activation: Activation::from_code(integers[0]).ok()?,
            ..Self::plain(convolution, [node.inputs[0], node.inputs[1]], flags[0].then(|| node.inputs[2]))
        })
    }

    /// The layer that computes a value, if nothing else reads that and it has no activation yet.
    pub fn open(graph: &Graph, value: Value) -> Option<Self> {
        Self::of_node(graph.node(value)?)
            .filter(|it| it.activation == Activation::Identity && graph.is_read_once(value))
    }

    /// In a result of this rank.
    pub fn channel_axis(&self, rank: usize) -> usize {
        if self.convolution.as_ref().is_none_or(Convolution::has_channels_last) { rank - 1 } else { 1 }
    }
}

/// Gives the ops that are layers the one form that can take in more.
pub fn recognise(graph: &mut Graph, value: Value) -> Option<()> {
    let node = graph.node(value).filter(|node| are_like(graph, value, &node.inputs))?.clone();
    let (inputs, attributes) = (&node.inputs, &node.attributes);
    let bias = inputs.get(2).copied();
    let layer = match node.op.name {
        "matmul" => {
            let product =
                Product::of(graph, value).filter(|it| it.alpha == 1.0 && graph.shape(it.factors[1]).len() == 2)?;
            let layer = Layer::plain(None, product.arranged(graph)?, None);
            match product.addend {
                Some(addend) => with_addend(graph, layer, &Shape::from_slice(graph.shape(value)), value, addend)?,
                None => layer,
            }
        }
        "xw_plus_b" => {
            let weights = transposed_if(graph, attributes.integers.first().is_some_and(|&flag| flag != 0), inputs[1])?;
            Layer::plain(None, [inputs[0], weights], bias)
        }
        "conv2d" | "depthwise_conv2d" => {
            let convolution =
                Convolution { is_depthwise: node.op.name != "conv2d", settings: attributes.integers.clone() };
            Layer::plain(Some(convolution), [inputs[0], inputs[1]], bias)
        }
        _ => return None,
    };
    graph.redefine(value, layer.application())
}

/// Takes the op that computes this value into the layer before it.
pub fn absorb(graph: &mut Graph, value: Value) -> Option<()> {
    let node = graph.node(value)?.clone();
    if node.op.name == "biasadd" && are_like(graph, value, &node.inputs) {
        let (layer, rank) = (Layer::open(graph, node.inputs[0])?, graph.shape(value).len());
        let axis = if node.attributes.booleans.first() == Some(&true) { 1 } else { rank - 1 };
        let fits = layer.bias.is_none() && layer.channel_axis(rank) == axis;
        return graph.redefine(value, fits.then(|| Layer { bias: Some(node.inputs[1]), ..layer })?.application());
    }
    match formula(graph, value)? {
        Formula::Unary(Function::Activate(activation), x) => {
            extend(graph, value, x, |_, layer, _| Some(Layer { activation, ..layer }))
        }
        Formula::Binary(Function::Add, [a, b]) => [[a, b], [b, a]].into_iter().find_map(|[sums, addend]| {
            extend(graph, value, sums, |graph, layer, shape| with_addend(graph, layer, shape, value, addend))
        }),
        _ => None,
    }
}

/// Redefines `value` as the layer behind `sums`, with a change that is told the shape of the layer's result. A reshape
/// may lie between the two, as where a dense layer is applied to a batch of sequences.
fn extend(
    graph: &mut Graph,
    value: Value,
    sums: Value,
    change: impl FnOnce(&mut Graph, Layer, &[usize]) -> Option<Layer>,
) -> Option<()> {
    let shape = Shape::from_slice(graph.shape(value));
    if graph.shape(sums) != &shape[..] {
        return None;
    }
    if let Some(layer) = Layer::open(graph, sums) {
        let changed = change(graph, layer, &shape)?;
        return graph.redefine(value, changed.application());
    }
    let flat = graph.node(sums).filter(|node| node.op.name == "reshape" && graph.is_read_once(sums))?.inputs[0];
    let flat_shape = Shape::from_slice(graph.shape(flat));
    let layer = Layer::open(graph, flat).filter(|it| it.convolution.is_none() && flat_shape.last() == shape.last())?;
    let changed = change(graph, layer, &flat_shape)?;
    let result = graph.add(changed.application())?;
    graph.redefine(value, Application::reshape(result, &shape))
}

fn with_addend(graph: &mut Graph, layer: Layer, shape: &[usize], sum: Value, addend: Value) -> Option<Layer> {
    let outer = graph.shape(sum);
    if layer.bias.is_none() && lies_along(graph, addend, outer, layer.channel_axis(outer.len())) {
        return Some(Layer { bias: Some(addend), ..layer });
    }
    if layer.residual.is_some() || graph.shape(addend) != outer {
        return None;
    }
    let residual = if outer == shape { addend } else { graph.add(Application::reshape(addend, shape))? };
    Some(Layer { residual: Some(residual), ..layer })
}

#[cfg(test)]
mod tests {
    use crate::plan::testing::Sketch;

    #[test]
    fn a_product_takes_in_bias_residual_and_activation_through_a_reshape() {
        let mut sketch = Sketch::default();
        let [x, residual] = [sketch.placeholder(&[6, 5]), sketch.placeholder(&[2, 3, 4])];
        let [weights, bias] = [sketch.variable(&[4, 5]), sketch.variable(&[4])];
        let product = sketch.op_with("matmul", &[x, weights], &[0, 1]);
        let sums = sketch.op("add", &[bias, product]);
        let reshaped = sketch.op_with("reshape", &[sums], &[2, 3, 4]);
        let joined = sketch.op("add", &[residual, reshaped]);
        let y = sketch.op("tanh", &[joined]);
        assert_eq!(sketch.steps(&[y]), "permute reshape dense+bias+residual+tanh reshape");
        assert_eq!(sketch.steps(&[y, sums]), "permute dense+bias reshape chain+add+tanh");
    }

    #[test]
    fn the_third_input_of_a_product_is_a_bias_if_it_counts_once() {
        for (beta, steps) in [(1.0, "dense+bias+relu"), (0.5, "matmul relu")] {
            let mut sketch = Sketch::default();
            let inputs = [sketch.placeholder(&[2, 3]), sketch.variable(&[3, 4]), sketch.variable(&[4])];
            let sums = sketch.op("matmul", &inputs);
            sketch.attributes().floats.extend([1.0, beta]);
            let y = sketch.op("relu", &[sums]);
            assert_eq!(sketch.steps(&[y]), steps);
        }
    }

    #[test]
    fn a_column_is_no_bias() {
        let mut sketch = Sketch::default();
        let [x, weights, column] = [sketch.placeholder(&[4, 4]), sketch.variable(&[4, 4]), sketch.variable(&[4, 1])];
        let product = sketch.op("matmul", &[x, weights]);
        let y = sketch.op("add", &[product, column]);
        assert_eq!(sketch.steps(&[y]), "dense add");
    }

    #[test]
    fn convolutions_take_in_the_same_in_both_formats() {
        for (op, filters) in [("conv2d", 16), ("depthwise_conv2d", 1)] {
            for (format, images, bias) in [(0, [1, 16, 17, 18], [16, 1, 1]), (1, [1, 17, 18, 16], [1, 1, 16])] {
                let mut sketch = Sketch::default();
                let [x, weights] = [sketch.placeholder(&images), sketch.variable(&[3, 3, 16, filters])];
                let bias = sketch.variable(&bias);
                let sums = sketch.op_with(op, &[x, weights], &[3, 3, 1, 1, 1, 1, 1, 1, 0, format]);
                let biased = sketch.op("add", &[sums, bias]);
                let joined = sketch.op("add", &[biased, x]);
                let y = sketch.scalar_op("Scalar.relu", joined, 0.0);
                assert_eq!(sketch.steps(&[y]), "convolve+bias+residual+relu");
            }
        }
    }
}
