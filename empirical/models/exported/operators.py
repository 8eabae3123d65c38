"""The only functions that an exported graph may call. Each maps tensors or numbers to the same."""

import math
import operator
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import torch


class UnsupportedError(ValueError):
    """A well-formed file asks for something that is not known to be safe."""


_ARITHMETIC = """
abs acos acosh add addcdiv addcmul angle asin asinh atan atan2 atanh ceil clamp clamp_max clamp_min
clip complex conj copysign cos cosh digamma div divide erf erfc erfinv exp exp2 expm1 floor
floor_divide fmax fmin fmod frac heaviside hypot imag lerp lgamma log log10 log1p log2 logaddexp
logit maximum minimum mul multiply nan_to_num neg negative polar pow real reciprocal remainder round
rsqrt rsub sgn sign sin sinc sinh special_erf special_erfc special_erfinv special_expit
special_log_ndtr special_logit special_ndtr special_ndtri sqrt square sub subtract tan true_divide
trunc xlogy
"""
_LOGIC = """
__and__ __or__ __xor__ all any bitwise_and bitwise_not bitwise_or bitwise_xor bucketize eq ge gt
isfinite isinf isnan le logical_and logical_not logical_or logical_xor lt masked_fill ne
searchsorted where
"""
_ACTIVATIONS = """
_log_softmax _prelu_kernel _softmax celu elu gelu glu hardshrink hardsigmoid hardswish hardtanh
leaky_relu log_sigmoid log_softmax mish prelu relu relu6 rrelu selu sigmoid silu softmax softplus
softshrink tanh threshold
"""
_LAYERS = """
_adaptive_avg_pool2d _native_batch_norm_legit _native_batch_norm_legit_functional
_native_batch_norm_legit_no_training _upsample_bicubic2d_aa _upsample_bilinear2d_aa
_upsample_nearest_exact1d _upsample_nearest_exact2d _weight_norm adaptive_avg_pool1d
adaptive_avg_pool2d adaptive_avg_pool3d adaptive_max_pool1d adaptive_max_pool2d
affine_grid_generator alpha_dropout avg_pool1d avg_pool2d avg_pool3d batch_norm bilinear col2im
constant_pad_nd conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d convolution
dropout embedding feature_alpha_dropout feature_dropout grid_sampler group_norm gru gru_cell im2col
instance_norm layer_norm linear lstm lstm_cell max_pool1d max_pool2d max_pool2d_with_indices
max_pool3d native_dropout native_group_norm native_layer_norm one_hot pad pixel_shuffle
pixel_unshuffle reflection_pad1d reflection_pad2d replication_pad1d replication_pad2d rms_norm
rnn_relu rnn_tanh scaled_dot_product_attention upsample_bicubic2d upsample_bilinear2d
upsample_linear1d upsample_nearest1d upsample_nearest2d upsample_nearest3d upsample_trilinear3d
"""
_ALGEBRA = """
addmm addmv baddbmm bmm cdist diag diag_embed diagonal dot einsum fft_fft fft_fft2 fft_ifft
fft_ifft2 fft_irfft fft_irfft2 fft_rfft fft_rfft2 inverse kron linalg_cholesky linalg_inv
linalg_matrix_exp linalg_matrix_norm linalg_norm linalg_qr linalg_solve linalg_solve_triangular
linalg_vector_norm matmul matrix_exp mm mv norm norm_except_dim outer tensordot tril triu vdot
"""
_REDUCTIONS = """
amax amin argmax argmin argsort cumprod cumsum diff logsumexp max mean median min prod sort std
std_mean sum topk var var_mean
"""
_SHAPES = """
_to_copy _unsafe_view alias as_strided broadcast_tensors broadcast_to cat chunk clone column_stack
concat concatenate contiguous copy detach expand expand_as flatten flip gather hstack index
index_add index_put index_select lift_fresh_copy mH mT masked_scatter masked_select matrix_H
meshgrid moveaxis movedim narrow nonzero numpy_T permute repeat repeat_interleave reshape reshape_as
roll scatter scatter_add select select_scatter slice slice_scatter split split_with_sizes squeeze
stack swapaxes t take_along_dim tensor_split tile to transpose type_as unbind unflatten unfold
unsqueeze view view_as view_as_complex view_as_real vstack
"""
_SOURCES = """
arange bernoulli cauchy empty empty_like exponential eye fill full full_like linspace log_normal
multinomial new_empty new_full new_ones new_zeros normal normal_functional ones ones_like poisson
rand rand_like randint randint_like randn randn_like randperm scalar_tensor uniform zero zeros
zeros_like
"""
_SIZES = """
_assert_async _assert_scalar _local_scalar_dense item sym_constrain_range_for_size sym_numel
sym_size
"""
_GROUPS = (_ARITHMETIC, _LOGIC, _ACTIVATIONS, _LAYERS, _ALGEBRA, _REDUCTIONS, _SHAPES, _SOURCES)
# A trailing underscore is the in-place form.
_ATEN = {name + end for name in "".join([*_GROUPS, _SIZES]).split() for end in ("", "_")}


def _power(base: float, exponent: float) -> float:
    math.pow(base, exponent)  # Overflows at once where whole numbers would fill the memory.
    return base**exponent


_ON_SIZES = "add and_ eq floordiv ge gt le lt mod mul ne neg or_ pos sub truediv"
_NUMERIC: dict[str, Callable[..., Any]] = {
    **{f"_operator.{name}": getattr(operator, name) for name in _ON_SIZES.split()},
    "_operator.pow": _power,
    "math.trunc": math.trunc,
    "torch._sym_sqrt": math.sqrt,
    "torch.sym_float": float,
    "torch.sym_int": int,
    "torch.sym_max": max,
    "torch.sym_min": min,
    "torch.sym_not": operator.not_,
}


def find_operator(target: str) -> Callable[..., Any]:
    if target in _NUMERIC:
        return partial(_on_numbers, _NUMERIC[target])
    if target == "torch.ops.aten._assert_tensor_metadata.default":
        # It pins the device of the export, which need not be this one.
        return lambda *arguments, **keywords: None
    match = re.fullmatch(r"torch\.ops\.aten\.(\w+)\.(\w+)", target)
    packet = getattr(torch.ops.aten, match[1], None) if match and match[1] in _ATEN else None
    if match is None or packet is None or match[2] not in packet.overloads():
        raise UnsupportedError(f"it calls {target[:80]!r}, which is not a listed tensor operator")
    function = getattr(packet, match[2])
    if "empty" in match[1]:
        # Whatever was in that memory must not end up in the samples.
        return lambda *arguments, **keywords: function(*arguments, **keywords).zero_()
    return partial(_batch_norm, function) if "_batch_norm" in match[1] else function


def _on_numbers(function: Callable[..., Any], *numbers: Any) -> Any:
    if not all(isinstance(number, int | float) and abs(number) < 2**64 for number in numbers):
        raise ValueError("the model's size arithmetic is given something other than sizes")
    return function(*numbers)


def _batch_norm(function: Callable[..., Any], values: torch.Tensor, *rest: Any) -> Any:
    """The low-level kernels trust the lengths of their statistics."""
    if any(torch.is_tensor(each) and each.shape != values.shape[1:2] for each in rest):
        raise ValueError("the model's batch-norm statistics do not match its channels")
    return function(values, *rest)
