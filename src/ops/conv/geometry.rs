//! The arguments that all convolutions share, and what follows from them for a pair of images and weights.

use smallvec::SmallVec;

use super::Window;
use crate::dtype::Class;
use crate::kernel::finish::Finish;
use crate::kernel::statistics;
use crate::kernel::window::{Padding, Span, convolve, depthwise};
use crate::op::{Argument, Arguments};
use crate::ops::prelude::*;

/// A [`Window`], then whether the channels come last, and the format of the weights.
pub struct Settings<const N: usize> {
    pub window: Window<N>,
    pub channels_last: bool,
    pub weight_format: i64,
}

impl<'a, const N: usize> Argument<'a> for Settings<N> {
    const KIND: &'static str = "integer arguments";

    fn take(from: &mut Arguments<'a>, name: &'static str, _: Class) -> Result<Option<Self>> {
        let window = from.next(name)?;
        let mut optional = |name| from.next::<Option<i64>>(name).map(Option::unwrap_or_default);
        Ok(Some(Self {
            window,
            channels_last: optional("data_format")? != 0,
            weight_format: optional("weight_format")?,
        }))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Full,
    Depthwise,
}

/// One convolution from `input` to `output`, which are shapes in the user's data format.
pub struct Convolution {
    kind: Kind,
    spans: SmallVec<[Span; 3]>,
    /// The permutations that bring images and weights into the kernels' order.
    image_axes: Axes,
    weight_axes: Axes,
    pub input: Shape,
    pub output: Shape,
}

impl<const N: usize> Settings<N> {
    /// The settings of a kernel of one pixel, in the same formats.
    pub fn pointwise(channels_last: bool, weight_format: i64) -> Self {
        let window = Window { kernel: [1; N], stride: [1; N], padding: [0; N], dilation: [1; N], mode: 0 };
        Self { window, channels_last, weight_format }
    }

    fn image_axes(&self) -> Axes {
        if self.channels_last { (0..N + 2).collect() } else { [0].into_iter().chain(2..N + 2).chain([1]).collect() }
    }

    fn weight_axes(&self, weights: &Tensor) -> Result<Axes> {
        let rank = N + 2;
        ensure!(weights.rank() == rank, weights.name(), "rank {rank}", weights);
        match self.weight_format {
            0 => Ok((0..rank).collect()),
            1 => Ok((2..rank).chain([1, 0]).collect()),
            2 => Ok((1..rank).chain([0]).collect()),
            other => Err(mismatch!("weight_format", "0 (YXIO), 1 (OIYX) or 2 (OYXI)", other)),
        }
    }

    /// The convolution of images of the shape `input`.
    pub fn convolution(&self, kind: Kind, input: &[usize], weights: &Tensor) -> Result<Convolution> {
        let rank = N + 2;
        let image_axes = self.image_axes();
        let weight_axes = self.weight_axes(weights)?;
        ensure!(input.len() == rank, "images", "rank {rank}", input);
        let size = |axis: usize| weights.shape()[weight_axes[axis]];
        let channels = input[image_axes[N + 1]];
        ensure!(size(N) == channels, weights.name(), "the {channels} channels of images {input:?}", weights);

        let mut output = Shape::from_slice(input);
        let mut spans = SmallVec::new();
        output[image_axes[N + 1]] = size(N + 1) * if kind == Kind::Depthwise { channels } else { 1 };
        for axis in 0..N {
            let Window { kernel, stride, padding, dilation, mode } = &self.window;
            ensure!(
                kernel[axis] <= 0 || kernel[axis] == size(axis) as i64,
                weights.name(),
                "a kernel of {kernel:?}",
                weights
            );
            let padding = match mode {
                0 => Padding::Explicit(padding[axis]),
                1 => Padding::Same,
                _ => Padding::Causal,
            };
            let span =
                Span::new(input[image_axes[axis + 1]], size(axis) as i64, stride[axis], dilation[axis], padding)?;
            output[image_axes[axis + 1]] = span.output;
            spans.push(span);
        }
        Ok(Convolution { kind, spans, image_axes, weight_axes, input: Shape::from_slice(input), output })
    }

    /// The convolution whose output has the shape of `images`, and whose input is as small as that allows.
    pub fn transposed(&self, images: &Tensor, weights: &Tensor) -> Result<Convolution> {
        let rank = N + 2;
        let image_axes = self.image_axes();
        let weight_axes = self.weight_axes(weights)?;
        ensure!(images.rank() == rank, images.name(), "rank {rank}", images);
        let Window { stride, padding, dilation, mode, .. } = &self.window;
        let mut input = Shape::from_slice(images.shape());
        input[image_axes[N + 1]] = weights.shape()[weight_axes[N]];
        for axis in 0..N {
            let size = &mut input[image_axes[axis + 1]];
            let kernel = weights.shape()[weight_axes[axis]] as i64;
            let span = Span::with_output(0, *size, kernel, stride[axis], dilation[axis], padding[axis])?;
            let covered = size.saturating_sub(1) * span.stride + span.reach();
            ensure!(*mode != 0 || 2 * span.padding < covered, "padding", "less than half of {covered}", span.padding);
            *size = if *mode == 0 { covered - 2 * span.padding } else { *size * span.stride };
        }
        layout::count(&input)?;
        let convolution = self.convolution(Kind::Full, &input, weights)?;
        images.expect_shape(&convolution.output)?;
        Ok(convolution)
    }
}

impl Convolution {
    fn channel_axis(&self) -> usize {
        self.image_axes[self.image_axes.len() - 1]
    }

    /// Checks that there is one for each channel of images of this shape.
    pub fn check_bias(&self, bias: Option<&Tensor>, images: &[usize]) -> Result {
        bias.map_or(Ok(()), |bias| bias.expect_len(images[self.channel_axis()]))
    }

    pub fn forward(&self, x: &Tensor, weights: &Tensor, bias: Option<&Tensor>, out: &mut TensorMut) -> Result {
        self.finished(x, weights, &Finish::bias(bias), out)
    }

    /// A view of images in the kernels' order.
    pub fn with_channels_last<'a>(&self, images: &Tensor<'a>) -> Tensor<'a> {
        images.permute(&self.image_axes)
    }

    /// A residual is in the kernels' order, with its channels last.
    pub fn finished(&self, x: &Tensor, weights: &Tensor, finish: &Finish, out: &mut TensorMut) -> Result {
        let kernel = if self.kind == Kind::Full { convolve::forward } else { depthwise::forward };
        let x = x.permute(&self.image_axes);
        let weights = weights.permute(&self.weight_axes);
        if out.is_empty() {
            Ok(())
        } else {
            kernel(&self.spans, &x, &weights, finish, &mut out.permute(&self.image_axes))
        }
    }

    pub fn input_gradient(&self, weights: &Tensor, gradient: &Tensor, out: &mut TensorMut) -> Result {
        let kernel = if self.kind == Kind::Full { convolve::input_gradient } else { depthwise::input_gradient };
        let weights = weights.permute(&self.weight_axes);
        let gradient = gradient.permute(&self.image_axes);
        if out.is_empty() {
            Ok(())
        } else {
            kernel(&self.spans, &weights, &gradient, &mut out.permute(&self.image_axes))
        }
    }

    pub fn weight_gradient(&self, x: &Tensor, gradient: &Tensor, out: &mut TensorMut) -> Result {
        let kernel = if self.kind == Kind::Full { convolve::weight_gradient } else { depthwise::weight_gradient };
        let x = x.permute(&self.image_axes);
        let gradient = gradient.permute(&self.image_axes);
        if out.is_empty() { Ok(()) } else { kernel(&self.spans, &x, &gradient, &mut out.permute(&self.weight_axes)) }
    }

    /// An array of the output's shape, whose channels lie last in memory, where the kernels want them.
    pub fn temporary_output(
        &self,
        dtype: DType,
        body: impl FnOnce(&mut TensorMut) -> Result,
    ) -> Result<Tensor<'static>> {
        let shape: Shape = self.image_axes.iter().map(|&axis| self.output[axis]).collect();
        let mut back = self.image_axes.clone();
        self.image_axes.iter().enumerate().for_each(|(place, &axis)| back[axis] = place);
        let pixels = Tensor::build(&Spec::new(dtype.compute(), &shape), |out| body(&mut out.permute(&back)))?;
        Ok(pixels.permute(&back))
    }

    /// Writes the bias's gradient, if there is an output for it.
    pub fn bias_gradient(&self, gradient: &Tensor, out: Option<&mut TensorMut>) -> Result {
        let Some(out) = out else { return Ok(()) };
        let others: Axes = (0..gradient.rank()).filter(|&axis| axis != self.channel_axis()).collect();
        out.assign(&statistics::total(gradient, &others)?.reshape(out.shape())?)
    }

    /// A bias under a shape that broadcasts to images.
    pub fn aligned<'a>(&self, bias: &Tensor<'a>) -> Result<Tensor<'a>> {
        let mut shape = Shape::from_elem(1, self.input.len());
        shape[self.channel_axis()] = bias.len();
        bias.reshape(&shape)
    }
}

/// The specs of the gradients for these arrays, in the type of `gradient`.
pub fn gradient_specs<'a>(arrays: impl IntoIterator<Item = &'a Tensor<'a>>, gradient: &Tensor) -> Vec<Spec> {
    arrays.into_iter().map(|array| array.spec().with_dtype(gradient.dtype())).collect()
}

/// Tells the optional bias from the gradient after it.
pub fn bias_and_gradient<'a>(third: Tensor<'a>, fourth: Option<Tensor<'a>>) -> (Option<Tensor<'a>>, Tensor<'a>) {
    match fourth {
        Some(gradient) => (Some(third), gradient),
        None => (None, third.named("gradient")),
    }
}
