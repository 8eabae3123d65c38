"""The only functions that an exported graph may call. Each maps tensors or numbers to the same."""

import math
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import torch


class UnsupportedError(ValueError):
    """A well-formed file asks for something that is not known to be safe."""


_ARITHMETIC = """
_conj abs absolute acos acosh add addcdiv addcmul angle arccos arccosh arcsin arcsinh arctan arctan2
arctanh asin asinh atan atan2 atanh ceil clamp clamp_max clamp_min clip complex conj conj_physical
copysign cos cosh deg2rad digamma div divide erf erfc erfinv exp exp2 expm1 fix float_power floor
floor_divide fmax fmin fmod frac heaviside hypot i0 igamma igammac imag ldexp lerp lgamma log log10
log1p log2 logaddexp logaddexp2 logit maximum minimum mul multiply mvlgamma nan_to_num neg negative
polar polygamma positive pow rad2deg real reciprocal remainder resolve_conj round rsqrt rsub sgn
sign signbit sin sinc sinh special_digamma special_entr special_erf special_erfc special_erfcx
special_erfinv special_exp2 special_expit special_expm1 special_gammainc special_gammaincc
special_gammaln special_i0 special_i0e special_i1 special_i1e special_log1p special_log_ndtr
special_logit special_ndtr special_ndtri special_sinc special_xlog1py special_xlogy sqrt square sub
subtract tan true_divide trunc xlogy
"""
_LOGIC = """
__and__ __or__ __xor__ all any bitwise_and bitwise_not bitwise_or bitwise_xor bucketize eq ge
greater greater_equal gt isclose isfinite isin isinf isnan isneginf isposinf le less less_equal
logical_and logical_not logical_or logical_xor lt masked_fill ne not_equal searchsorted where
"""
_ACTIVATIONS = """
_log_softmax _prelu_kernel _safe_softmax _softmax celu elu gelu glu hardshrink hardsigmoid hardswish
hardtanh leaky_relu log_sigmoid log_sigmoid_forward log_softmax mish prelu relu relu6 rrelu
rrelu_with_noise selu sigmoid silu softmax softplus softshrink special_log_softmax special_softmax
tanh threshold
"""
_LAYERS = """
_adaptive_avg_pool2d _native_batch_norm_legit _native_batch_norm_legit_functional
_native_batch_norm_legit_no_training _upsample_bicubic2d_aa _upsample_bilinear2d_aa
_upsample_nearest_exact1d _upsample_nearest_exact2d _upsample_nearest_exact3d _weight_norm
_weight_norm_interface adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d
adaptive_max_pool1d adaptive_max_pool2d adaptive_max_pool3d affine_grid_generator alpha_dropout
avg_pool1d avg_pool2d avg_pool3d batch_norm bilinear channel_shuffle col2im constant_pad_nd conv1d
conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d convolution dropout embedding
embedding_renorm feature_alpha_dropout feature_dropout grid_sampler grid_sampler_2d grid_sampler_3d
group_norm gru gru_cell im2col instance_norm layer_norm linear lstm lstm_cell max_pool1d
max_pool1d_with_indices max_pool2d max_pool2d_with_indices max_pool3d max_pool3d_with_indices
native_dropout native_group_norm native_layer_norm one_hot pad pixel_shuffle pixel_unshuffle
reflection_pad1d reflection_pad2d reflection_pad3d replication_pad1d replication_pad2d
replication_pad3d rms_norm rnn_relu rnn_relu_cell rnn_tanh rnn_tanh_cell
scaled_dot_product_attention upsample_bicubic2d upsample_bilinear2d upsample_linear1d
upsample_nearest1d upsample_nearest2d upsample_nearest3d upsample_trilinear3d
"""
_ALGEBRA = """
_cdist_forward _euclidean_dist _linalg_det _linalg_eigh _linalg_slogdet _linalg_svd addbmm addmm
addmv addr baddbmm block_diag bmm cdist cholesky cosine_similarity cross det diag diag_embed
diagonal dot einsum fft_fft fft_fft2 fft_fftfreq fft_fftn fft_fftshift fft_ifft fft_ifft2 fft_ifftn
fft_ifftshift fft_irfft fft_irfft2 fft_irfftn fft_rfft fft_rfft2 fft_rfftfreq fft_rfftn inner
inverse kron linalg_cholesky linalg_cholesky_ex linalg_cross linalg_det linalg_diagonal linalg_eigh
linalg_eigvalsh linalg_householder_product linalg_inv linalg_inv_ex linalg_matmul linalg_matrix_exp
linalg_matrix_norm linalg_matrix_power linalg_multi_dot linalg_norm linalg_pinv linalg_qr
linalg_slogdet linalg_solve linalg_solve_triangular linalg_svd linalg_svdvals linalg_vecdot
linalg_vector_norm logdet matmul matrix_exp matrix_power mm mv norm norm_except_dim outer
pairwise_distance pdist pinverse renorm slogdet svd tensordot trace tril triu vdot
"""
_REDUCTIONS = """
amax amin aminmax argmax argmin argsort count_nonzero cov cummax cummin cumprod cumsum
cumulative_trapezoid diff kthvalue logcumsumexp logsumexp max mean median min nanmean nanmedian
nansum prod quantile sort special_logsumexp std std_mean sum topk trapezoid var var_mean
"""
_SHAPES = """
_to_copy _unsafe_view alias as_strided atleast_1d atleast_2d atleast_3d broadcast_tensors
broadcast_to cartesian_prod cat chunk clone column_stack concat concatenate contiguous copy detach
diagonal_scatter dstack expand expand_as flatten flip fliplr flipud gather hsplit hstack index
index_add index_copy index_fill index_put index_select lift_fresh_copy mH mT masked_scatter
masked_select matrix_H meshgrid moveaxis movedim narrow nonzero numpy_T permute ravel repeat
repeat_interleave reshape reshape_as roll rot90 scatter scatter_add scatter_reduce select
select_scatter slice slice_scatter split split_with_sizes squeeze stack swapaxes swapdims t take
take_along_dim tensor_split tile to transpose type_as unbind unflatten unfold unsafe_chunk
unsafe_split unsqueeze view view_as view_as_complex view_as_real vsplit vstack
"""
_SOURCES = """
_sample_dirichlet _standard_gamma arange bernoulli binomial cauchy empty empty_like exponential eye
fill full full_like geometric hamming_window hann_window linspace log_normal logspace multinomial
new_empty new_full new_ones new_zeros normal normal_functional ones ones_like poisson rand rand_like
randint randint_like randn randn_like random randperm scalar_tensor tril_indices triu_indices
uniform zero zeros zeros_like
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


def train_mode_layer(target: str, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> str:
    """The kind of layer that this call is, if eval mode would have changed it; otherwise ""."""
    match = re.search(r"aten\.(\w+)\.(\w+)$", target)
    if not match:
        return ""
    schema = getattr(getattr(torch.ops.aten, match[1]), match[2])._schema
    names = [each.name for each in schema.arguments]
    given = dict(zip(names, arguments, strict=False), **keywords)
    training = given.get("train") or given.get("training")
    if given.get("dropout_p") or (training and (given.get("p") or given.get("dropout"))):
        return "dropout"
    return "batch normalisation" if training and given.get("running_mean") is not None else ""


def _on_numbers(function: Callable[..., Any], *numbers: Any) -> Any:
    if not all(isinstance(number, int | float) and abs(number) < 2**64 for number in numbers):
        raise ValueError("the model's size arithmetic is given something other than sizes")
    return function(*numbers)


def _batch_norm(function: Callable[..., Any], values: torch.Tensor, *rest: Any) -> Any:
    """The low-level kernels trust the lengths of their statistics."""
    if any(torch.is_tensor(each) and each.shape != values.shape[1:2] for each in rest):
        raise ValueError("the model's batch-norm statistics do not match its channels")
    return function(values, *rest)
