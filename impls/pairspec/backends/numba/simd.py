"""LLVM vectors with Python's operators. All low-level vector code is here.

These objects exist only while a kernel is compiled: arithmetic on them emits instructions. A
vector may be several registers wide, and LLVM splits it to fit any processor.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.numpy_support import as_dtype
from numpy.typing import DTypeLike

_I32 = ir.IntType(32)


def _element(dtype: np.dtype[Any]) -> Any:
    if dtype.kind == "f":
        return ir.FloatType() if dtype.itemsize == 4 else ir.DoubleType()
    return ir.IntType(1 if dtype.kind == "b" else 8 * dtype.itemsize)


def _binary(on_floats: str, on_integers: str, swap: bool = False) -> Callable[..., Vec]:
    def operator(self: Vec, other: Any) -> Vec:
        self = self._meeting(other)
        emit = getattr(self.builder, on_floats if self.dtype.kind == "f" else on_integers)
        operands = self.value, self.like(other).value
        return self._new(emit(*(operands[::-1] if swap else operands)))

    return operator


def _comparison(sign: str) -> Callable[..., Vec]:
    def operator(self: Vec, other: Any) -> Vec:
        self = self._meeting(other)
        emit = self.builder.fcmp_unordered if sign == "!=" else self.builder.fcmp_ordered
        emit = emit if self.dtype.kind == "f" else self.builder.icmp_signed
        return self._new(emit(sign, self.value, self.like(other).value), bool)

    return operator


@dataclass(frozen=True, eq=False)
class Vec:
    """A vector, or a scalar if `lanes` is 0. Numbers and scalars broadcast against it."""

    builder: Any
    value: Any
    dtype: np.dtype[Any]

    __add__ = __radd__ = _binary("fadd", "add")
    __mul__ = __rmul__ = _binary("fmul", "mul")
    __sub__, __rsub__ = _binary("fsub", "sub"), _binary("fsub", "sub", swap=True)
    __truediv__, __rtruediv__ = _binary("fdiv", ""), _binary("fdiv", "", swap=True)
    __and__, __or__, __xor__ = _binary("", "and_"), _binary("", "or_"), _binary("", "xor")
    __lshift__, __rshift__ = _binary("", "shl"), _binary("", "lshr")
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("<", "<=", ">", ">="))
    equals, differs = _comparison("=="), _comparison("!=")

    @property
    def lanes(self) -> int:
        return int(getattr(self.value.type, "count", 0))

    def _new(self, value: Any, dtype: DTypeLike | None = None) -> Vec:
        return Vec(self.builder, value, self.dtype if dtype is None else np.dtype(dtype))

    def _type(self, dtype: DTypeLike, lanes: int) -> Any:
        element = _element(np.dtype(dtype))
        return ir.VectorType(element, lanes) if lanes else element

    def _meeting(self, *others: Any) -> Vec:
        """A scalar takes the lanes of a vector that it meets."""
        vectors = [other for other in others if isinstance(other, Vec) and other.lanes]
        return vectors[0].like(self) if vectors and not self.lanes else self

    def _call(self, name: str, *others: Any) -> Vec:
        self = self._meeting(*others)
        arguments = [self.value, *(self.like(other).value for other in others)]
        return self._new(_intrinsic(self.builder, f"{name}.{self._suffix()}", arguments))

    def _suffix(self) -> str:
        element = f"{'f' if self.dtype.kind == 'f' else 'i'}{8 * self.dtype.itemsize}"
        return f"v{self.lanes}{element}" if self.lanes else element

    def constant(self, value: Any, dtype: DTypeLike, lanes: int = 0) -> Vec:
        """A number, or one for each lane."""
        values = np.broadcast_to(np.array(value, dtype), lanes or ()).tolist()
        return self._new(ir.Constant(self._type(dtype, lanes), values), dtype)

    def like(self, other: Any) -> Vec:
        """A number or a scalar in this vector's dtype and lanes."""
        if not isinstance(other, Vec):
            return self.constant(other, self.dtype, self.lanes)
        return other if other.lanes == self.lanes else other.astype(self.dtype).spread(self.lanes)

    def spread(self, lanes: int) -> Vec:
        empty = ir.Constant(self._type(self.dtype, 1), None)
        return self._new(self.builder.insert_element(empty, self.value, _I32(0))).pick([0] * lanes)

    def pick(self, indices: Sequence[int], more: Vec | None = None) -> Vec:
        """The listed lanes of this vector, followed by those of another."""
        mask = ir.Constant(ir.VectorType(_I32, len(indices)), list(indices))
        return self._new(self.builder.shuffle_vector(self.value, (more or self).value, mask))

    def first(self) -> Vec:
        return self._new(self.builder.extract_element(self.value, _I32(0)))

    def view(self, dtype: DTypeLike) -> Vec:
        lanes = self.lanes * self.dtype.itemsize // np.dtype(dtype).itemsize
        return self._new(self.builder.bitcast(self.value, self._type(dtype, lanes)), dtype)

    def astype(self, dtype: DTypeLike) -> Vec:
        """Converted. Vectors of 64-bit integers must be counts: not negative, and below 2⁵²."""
        dtype = np.dtype(dtype)
        if dtype == self.dtype:
            return self
        if dtype.kind != "f":
            emit = "sext" if dtype.itemsize > self.dtype.itemsize else "trunc"
        elif self.dtype.kind == "f":
            emit = "fpext" if dtype.itemsize > self.dtype.itemsize else "fptrunc"
        elif (
            self.dtype.itemsize == 8 and self.lanes
        ):  # Before AVX-512 no instruction converts these.
            return ((self | 0x4330 << 48).view(float) - 2.0**52).astype(dtype)
        else:
            emit = "uitofp" if self.dtype.kind == "u" else "sitofp"
        converted = getattr(self.builder, emit)(self.value, self._type(dtype, self.lanes))
        return self._new(converted, dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, first: Vec, *others: Any) -> Vec:
        """So that arithmetic on NumPy's arrays runs on vectors too. Mind `minimum` on NaN."""
        if ufunc is np.sign:
            return (first > 0).choose(first.like(1), (first < 0).choose(first.like(-1), 0))
        if ufunc in (np.minimum, np.fmax):
            return first.minimum(*others) if ufunc is np.minimum else first.maximum(*others)
        return first._call({np.sqrt: "sqrt", np.log2: "log2", np.power: "pow"}[ufunc], *others)

    def __neg__(self) -> Vec:
        return self._new(self.builder.fneg(self.value))

    def __abs__(self) -> Vec:
        return self._call("fabs")

    def sqrt(self) -> Vec:
        return self._call("sqrt")

    def rint(self) -> Vec:
        return self._call("rint")

    def popcount(self) -> Vec:
        return self._call("ctpop")

    def popcount_of_nibbles(self) -> Vec:
        """The bits set in each byte, all of which are below 16. It needs AVX2."""
        nibbles, counts = self.view("int8"), []
        table = self.constant([n.bit_count() for n in range(16)] * 2, "int8", 32)
        for start in range(0, nibbles.lanes, 32):
            part = nibbles.pick(range(start, start + 32))
            looked_up = _intrinsic(self.builder, "x86.avx2.pshuf.b", [table.value, part.value])
            counts.append(part._new(looked_up))
        return joined(counts).view(self.dtype)

    def sum_of_bytes(self) -> Vec:
        """In each 64-bit lane, by one instruction. It needs AVX2."""
        counters, sums = self.view("int8"), []
        for start in range(0, counters.lanes, 32):
            part = counters.pick(range(start, start + 32))
            arguments, result = [part.value, part.like(0).value], self._type(self.dtype, 4)
            sums.append(self._new(_intrinsic(self.builder, "x86.avx2.psad.bw", arguments, result)))
        return joined(sums)

    def dot_of_halves(self, other: Vec) -> Vec:
        """Each 32-bit lane holds two 16-bit integers: the sum of their products."""
        products = self.view("int16").astype("int32") * other.view("int16").astype("int32")
        return products.pick(range(0, products.lanes, 2)) + products.pick(
            range(1, products.lanes, 2)
        )

    def fma(self, factor: Any, addend: Any) -> Vec:
        """self · factor + addend, fused where the processor can."""
        return self._call("fmuladd", factor, addend)

    def maximum(self, other: Any) -> Vec:
        """The larger; `other` if either is NaN, which makes it one instruction on x86."""
        return cast("Vec", (self > other).choose(self, other))

    def minimum(self, other: Any) -> Vec:
        return cast("Vec", (self < other).choose(self, other))

    def choose(self, yes: Any, no: Any) -> Vec:
        """For a mask: `yes` where it is set, else `no`."""
        model = (yes if isinstance(yes, Vec) else no)._meeting(no)
        return model._new(
            self.builder.select(self.value, model.like(yes).value, model.like(no).value)
        )

    def bits(self) -> Vec:
        """A mask of up to 64 lanes as an integer."""
        bits = self.builder.bitcast(self.value, ir.IntType(self.lanes))
        return self._new(self.builder.zext(bits, ir.IntType(64)), np.int64)

    def leading(self, lanes: int) -> Vec:
        """For a scalar n: the mask of the first n lanes."""
        return self.constant(range(lanes), np.int32, lanes) < self.minimum(lanes)


def joined(pieces: Sequence[Vec]) -> Vec:
    """A power of two of equal vectors, end to end."""
    if len(pieces) == 1:
        return pieces[0]
    first, second = joined(pieces[: len(pieces) // 2]), joined(pieces[len(pieces) // 2 :])
    return first.pick(range(2 * first.lanes), second)


def _intrinsic(builder: Any, name: str, arguments: list[Any], result: Any = None) -> Any:
    signature = ir.FunctionType(result or arguments[0].type, [a.type for a in arguments])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}")
    return builder.call(function, arguments)


@dataclass(frozen=True)
class Memory:
    """Elements in memory. It is indexed by adding an offset."""

    pointer: Vec
    shape: Sequence[Vec] = ()
    pitch: Vec | None = None
    """Bytes from one row to the next."""

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.pointer.dtype

    def __add__(self, offset: Vec | int) -> Memory:
        index = offset.value if isinstance(offset, Vec) else ir.IntType(64)(offset)
        return Memory(self.pointer._new(self.pointer.builder.gep(self.pointer.value, [index])))

    def row(self, i: Vec) -> Memory:
        start, builder = self.pointer.value, self.pointer.builder
        moved = builder.gep(builder.bitcast(start, cgutils.voidptr_t), [(i * self.pitch).value])
        return Memory(self.pointer._new(builder.bitcast(moved, start.type)))

    def _address(self, lanes: int) -> Any:
        kind = self.pointer._type(self.dtype, lanes).as_pointer()
        return self.pointer.builder.bitcast(self.pointer.value, kind)

    def load(self, lanes: int = 0, count: Vec | None = None) -> Vec:
        """A scalar or a vector. Given a count, lanes beyond it are zero and are not read."""
        builder, address = self.pointer.builder, self._address(lanes)
        if count is None:
            return self.pointer._new(builder.load(address, align=1))
        zero = self.pointer.constant(0, self.dtype, lanes)
        arguments = [address, _I32(1), count.leading(lanes).value, zero.value]
        name = f"masked.load.{zero._suffix()}.p0"
        return zero._new(_intrinsic(builder, name, arguments, zero.value.type))

    def store(self, vector: Vec, count: Vec | None = None) -> None:
        """Given a count, lanes beyond it are not written."""
        vector = vector.astype(self.dtype)
        builder, address = vector.builder, self._address(vector.lanes)
        if count is None:
            builder.store(vector.value, address, align=1)
            return
        with either(count >= vector.lanes) as (whole, part):
            with whole:
                self.store(vector)
            with part:
                arguments = [vector.value, address, _I32(1), count.leading(vector.lanes).value]
                _intrinsic(builder, f"masked.store.{vector._suffix()}.p0", arguments, ir.VoidType())


class Variables:
    """Vectors that loops and branches may change. LLVM keeps them in registers."""

    def __init__(self, initial: Sequence[Vec]) -> None:
        self._slots = [v._new(cgutils.alloca_once(v.builder, v.value.type)) for v in initial]
        self.set(initial)

    def get(self) -> tuple[Vec, ...]:
        return tuple(slot._new(slot.builder.load(slot.value)) for slot in self._slots)

    def set(self, values: Sequence[Vec]) -> None:
        for slot, vector in zip(self._slots, values, strict=True):
            slot.builder.store(vector.value, slot.value)


def stacked(vectors: Sequence[Vec]) -> Memory:
    """Vectors of one kind, end to end on the stack, where a loop can index them."""
    model = vectors[0]
    room = cgutils.alloca_once(model.builder, model.value.type, size=len(vectors))
    memory = Memory(model._new(model.builder.bitcast(room, _element(model.dtype).as_pointer())))
    for i, vector in enumerate(vectors):
        (memory + i * model.lanes).store(vector)
    return memory


@contextmanager
def loop(start: Vec | int, stop: Vec, step: Vec | int = 1) -> Iterator[Vec]:
    bounds = (stop.like(start).value, stop.value, stop.like(step).value)
    with cgutils.for_range_slice(stop.builder, *bounds) as (index, _):
        yield stop._new(index)


def when(condition: Vec) -> Any:
    return condition.builder.if_then(condition.value)


def either(likely: Vec) -> Any:
    return likely.builder.if_else(likely.value, likely=True)


def _align_stack(builder: Any) -> None:
    """Else spilled registers straddle cache lines, or not, by the depth of the call."""
    slot = cgutils.alloca_once(builder, _I32)
    slot.align = 64
    with builder.goto_entry_block():  # The empty assembly keeps the slot from being removed.
        builder.asm(ir.FunctionType(ir.VoidType(), [slot.type]), "", "r", [slot], True)


_VARIANTS: dict[str, Any] = {"": None}


def literal(variant: object) -> str:
    """The string that stands for an object in jitted code, since Numba specialises on no other."""
    key = str(variant)
    if _VARIANTS.setdefault(key, variant) != variant:
        raise ValueError(f"two variants are both called {key!r}")
    return key


def emitted(returns: Any) -> Callable[[Callable[..., Vec | None]], Any]:
    """Make `function(variant, *scalars_and_memories)` callable from jitted code.

    There it takes the variant's `literal`, or "" for none, and one tuple of numbers and arrays.
    """

    def decorate(function: Callable[..., Vec | None]) -> Any:
        def typer(_: Any, variant: Any, arguments: Any) -> Any:
            if not isinstance(variant, types.StringLiteral):
                return None

            def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
                _align_stack(builder)
                unpacked = zip(arguments, cgutils.unpack_tuple(builder, values[1]), strict=True)
                wrapped = (_wrap(context, builder, *argument) for argument in unpacked)
                result = function(_VARIANTS[variant.literal_value], *wrapped)
                return context.get_dummy_value() if result is None else result.value

            return returns(variant, arguments), emit

        return intrinsic(prefer_literal=True)(typer)

    return decorate


def _wrap(context: Any, builder: Any, kind: Any, value: Any) -> Vec | Memory | None:
    if kind == types.none:
        return None
    if not isinstance(kind, types.Array):
        return Vec(builder, value, as_dtype(types.unliteral(kind)))
    array = context.make_array(kind)(context, builder, value)
    shape, strides = (
        [Vec(builder, size, np.dtype(np.int64)) for size in cgutils.unpack_tuple(builder, sizes)]
        for sizes in (array.shape, array.strides)
    )
    return Memory(Vec(builder, array.data, as_dtype(kind.dtype)), shape, strides[0])
