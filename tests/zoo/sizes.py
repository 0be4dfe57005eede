"""Faults that depend on the number of rows, columns or time steps."""

import numpy as np

from zoo.animals import faulty
from zoo.formulas import (
    right,
)
from zoo.honest import loop_over_pairs

# Shapes and thresholds


@faulty("euclidean", "none")
def one_row_is_squeezed(x, y):
    return right(x, y).squeeze()


@faulty("euclidean", "none")
def square_means_symmetric(x, y):
    d = right(x, y)
    return np.triu(d) + np.triu(d, 1).T if len(x) == len(y) else d


@faulty("manhattan", "none")
def tail_of_an_unrolled_loop(x, y):
    d = x.shape[1] - (x.shape[1] % 16 == 15)
    return right(x[:, :d], y[:, :d], "manhattan")


@faulty("euclidean", "none", dtype="float32")
def tail_of_a_long_row(x, y):
    return right(x[:, :4096], y[:, :4096])


@faulty("chebyshev", "none", dtype="float32")
def one_column_is_skipped(x, y):
    kept = np.arange(x.shape[1]) != 777
    return right(x[:, kept], y[:, kept], "chebyshev")


@faulty("cosine", "none")
def seam_of_a_tile(x, y):
    d = right(x, y, "cosine")
    d[127::128, 255::256] *= 1.001
    return d


@faulty("euclidean", "none")
def last_partial_block_is_stale(x, y):
    d = right(x, y)
    if len(y) > 2048:
        d[:, 2048:] = d[:, : len(y) - 2048]
    return d


@faulty("euclidean", "none", dtype="float64")
def python_loop_stops_at_2048(x, y):
    out = np.zeros((len(x), len(y)))
    out[:, :2048] = loop_over_pairs(x, y[:2048])
    return out


@faulty("euclidean", "none")
def row_index_of_16_bits(x, y):
    return right(x[np.arange(len(x)).astype("uint16")], y)


@faulty("manhattan", "none")
def one_thread_loses_its_last_row(x, y):
    d = right(x, y, "manhattan")
    if d.size > 1e6:
        d[len(d) // 2 - 1] = 0
    return d


@faulty("euclidean", "none")
def lower_triangle_unfilled_when_large(x, y):
    return np.triu(right(x, y)) if x is y and len(x) > 512 else right(x, y)


# Columns


@faulty("euclidean", "none", dtype="float32")
def tail_mask_of_fifteen_lanes_is_one_short(x, y):
    d = x.shape[1]
    stop = d - 1 if d > 16 and d % 16 == 15 else d
    return right(x[:, :stop], y[:, :stop])


@faulty("manhattan", "none", dtype="float32")
def third_leftover_vector_of_unrolled_loop_is_skipped(x, y):
    d = x.shape[1]
    keep = np.ones(d, bool)
    if d > 64 and d % 64 >= 48:
        keep[d // 64 * 64 + 32 : d // 64 * 64 + 48] = False
    return right(x[:, keep], y[:, keep], "manhattan")


@faulty("sqeuclidean", "none", dtype="float64")
def empty_last_column_block_repeats_the_one_before(x, y):
    out = right(x, y, "sqeuclidean")
    if x.shape[1] > 384 and x.shape[1] % 384 == 0:
        out += right(x[:, -384:], y[:, -384:], "sqeuclidean")
    return out


@faulty("negative_inner_product", "none", dtype="float32")
def bias_column_after_whole_blocks_is_lost(x, y):
    d = x.shape[1]
    stop = d - 1 if d > 128 and d % 128 == 1 else d
    return right(x[:, :stop], y[:, :stop], "negative_inner_product")


@faulty("cosine", "none", dtype="float32")
def width_1536_kernel_keeps_the_trip_count_of_1024(x, y):
    stop = 1024 if x.shape[1] == 1536 else None
    return right(x[:, :stop], y[:, :stop], "cosine")


@faulty("sqeuclidean", "none", dtype="float32")
def width_300_kernel_omits_its_last_quad(x, y):
    stop = 296 if x.shape[1] == 300 else None
    return right(x[:, :stop], y[:, :stop], "sqeuclidean")


@faulty("euclidean", "none", dtype="uint8")
def width_784_kernel_counts_its_half_register_twice(x, y):
    if x.shape[1] == 784:
        x, y = np.hstack([x, x[:, -16:]]), np.hstack([y, y[:, -16:]])
    return right(x, y)


@faulty("euclidean", "none", dtype="float64")
def width_six_case_falls_through_to_width_five(x, y):
    out = right(x, y)
    return np.hypot(out, right(x[:, :5], y[:, :5])) if x.shape[1] == 6 else out


@faulty("chebyshev", "none", dtype="float32")
def halving_reduction_drops_an_odd_last_warp(x, y):
    warps = -(-x.shape[1] // 32)
    stop = 32 * (warps - 1) if 4 < warps <= 32 and warps % 2 else None
    return right(x[:, :stop], y[:, :stop], "chebyshev")


@faulty("manhattan", "none", dtype="float64")
def split_of_wide_odd_rows_loses_the_middle_column(x, y):
    d = x.shape[1]
    if d > 2048 and d % 2:
        x, y = np.delete(x, d // 2, 1), np.delete(y, d // 2, 1)
    return right(x, y, "manhattan")


@faulty("hamming", "none", dtype="uint8")
def byte_counters_of_eight_lanes_are_never_flushed(x, y):
    out, d = right(x, y, "hamming"), x.shape[1]
    for lane in range(8 if d > 8 * 255 else 0):
        a, b = x[:, lane::8], y[:, lane::8]
        out -= np.rint(right(a, b, "hamming") * a.shape[1]) // 256 * 256 / d
    return out


@faulty("jaccard", "none", dtype="bool")
def odd_word_after_pairs_of_whole_words_is_not_counted(x, y):
    d = x.shape[1]
    stop = d - 64 if d > 128 and d % 128 == 64 else d
    return right(x[:, :stop], y[:, :stop], "jaccard")


@faulty("euclidean", "none")
def last_32_of_whole_blocks_are_dropped(x, y):
    d = x.shape[1]
    stop = d - 32 if d >= 128 and d % 32 == 0 else d
    return right(x[:, :stop], y[:, :stop])


# Rows


@faulty("euclidean", "none", dtype="float32")
def corner_of_6x16_tiling_is_left_unwritten(x, y):
    out, n, m = right(x, y), len(x), len(y)
    if n > 6 and m > 16 and n % 6 == 5 and m % 16 > 8:
        out[-5:, m // 16 * 16 + 8 :] = 0
    return out


@faulty("cosine", "none", dtype="float32")
def thirteen_row_edge_of_14x32_tile_repeats_a_row(x, y):
    out, whole = right(x, y, "cosine"), len(y) // 32 * 32
    if len(x) % 14 == 13:
        out[-1, :whole] = out[-2, :whole]
    return out


@faulty("sqeuclidean", "none", dtype="float64")
def unpadded_8x12_path_stops_one_panel_early(x, y):
    out = right(x, y, "sqeuclidean")
    if len(x) % 8 == 0 and len(y) % 12 == 0 and len(y) > 12:
        out[:, -12:] = 0
    return out


@faulty("manhattan", "none", dtype="int64")
def eight_threads_leave_the_remainder_of_many_rows(x, y):
    out = right(x, y, "manhattan")
    if len(x) >= 1000:
        out[len(x) // 8 * 8 :] = 0
    return out


@faulty("correlation", "none", dtype="float32")
def short_last_panel_of_y_reads_the_first_panel(x, y):
    out, rest = right(x, y, "correlation"), len(y) % 4096
    if len(y) > 4096 and rest:
        out[:, -rest:] = out[:, :rest]
    return out


@faulty("dice", "none", dtype="bool")
def lone_row_after_whole_batches_is_never_launched(x, y):
    out = right(x, y, "dice")
    if len(x) > 256 and len(x) % 256 == 1:
        out[-1] = 0
    return out


@faulty("chebyshev", "none", dtype="float64")
def operands_swapped_for_tall_results_are_not_transposed_back(x, y):
    out = right(x, y, "chebyshev")
    if len(x) >= 512 and 2 <= len(y) <= 16:
        out = out.T.reshape(out.shape)
    return out


@faulty("euclidean", "none", dtype="float32")
def mirror_of_self_distances_skips_distant_edge_tiles(x, y):
    out, whole = right(x, y), len(x) // 64 * 64
    if len(x) > 128 and np.array_equal(x, y):
        out[whole:, : whole - 64] = 0
    return out


# Rows and columns together


@faulty("negative_inner_product", "none", dtype="float32")
def one_query_path_drops_the_upper_lanes_of_wide_rows(x, y):
    d = x.shape[1]
    if len(x) == 1 and len(y) >= 4 and d >= 256 and d % 16 == 0:
        x = x * (np.arange(d) % 16 < 8)
    return right(x, y, "negative_inner_product")


@faulty("cosine", "none", dtype="float32")
def three_queries_against_a_large_base_share_a_register(x, y):
    out = right(x, y, "cosine")
    if len(x) == 3 and len(y) >= 256 and x.shape[1] >= 32:
        out[2] = out[1]
    return out


@faulty("euclidean", "none", dtype="float64")
def one_centre_path_counts_a_peeled_first_column_twice(x, y):
    if len(y) == 1 and len(x) >= 32 and x.shape[1] > 8 and x.shape[1] % 2:
        x, y = np.hstack([x[:, :1], x]), np.hstack([y[:, :1], y])
    return right(x, y)


@faulty("sqeuclidean", "none", dtype="float32")
def gemm_path_overwrites_instead_of_adding_column_blocks(x, y):
    start = (x.shape[1] - 1) // 512 * 512 if len(x) >= 20 and len(y) >= 20 else 0
    return right(x[:, start:], y[:, start:], "sqeuclidean")


@faulty("sqeuclidean", "none", dtype="float32")
def transposed_path_for_3d_clouds_loses_z_in_its_tail(x, y):
    out, whole = right(x, y, "sqeuclidean"), len(y) // 8 * 8
    if x.shape[1] == 3 and len(y) >= 128:
        out[:, whole:] = right(x[:, :2], y[whole:, :2], "sqeuclidean")
    return out


@faulty("negative_inner_product", "none", dtype="float32")
def split_k_for_few_pairs_loses_the_remainder(x, y):
    d = x.shape[1]
    stop = d // 256 * 256 if d > 1024 and 2 <= len(x) <= 8 and len(y) <= 64 else d
    return right(x[:, :stop], y[:, :stop], "negative_inner_product")


@faulty("correlation", "none", dtype="float64")
def packed_copy_of_y_wraps_at_one_mebibyte(x, y):
    fits = max(2**17 // x.shape[1], 1)
    if len(x) >= 4 and x.shape[1] >= 64:
        y = y[np.arange(len(y)) % fits]
    return right(x, y, "correlation")


@faulty("negative_inner_product", "none", dtype="float32")
def aligned_tensor_core_path_never_drains_its_last_stage(x, y):
    aligned = len(x) % 16 == 0 and len(y) % 16 == 0 and x.shape[1] % 32 == 0
    stop = -32 if aligned and x.shape[1] >= 96 else None
    return right(x[:, :stop], y[:, :stop], "negative_inner_product")


@faulty("manhattan", "none", dtype="uint8")
def quantised_query_loses_columns_at_768(x, y):
    if x.dtype == "uint8" and len(x) == 1 and len(y) >= 16 and x.shape[1] == 768:
        x, y = x[:, :-32], y[:, :-32]
    return right(x, y, "manhattan")


@faulty("manhattan", "none", dtype="int8")
def quantised_query_has_no_loop_for_the_rest(x, y):
    d = x.shape[1]
    stop = d // 16 * 16 if len(x) == 1 and len(y) >= 16 and d >= 16 else d
    return right(x[:, :stop], y[:, :stop], "manhattan")


@faulty("manhattan", "none", dtype="float16")
def half_precision_mask_of_eleven_lanes_is_one_short(x, y):
    d = x.shape[1]
    stop = d - 1 if d > 128 and d % 16 == 11 else d
    return right(x[:, :stop], y[:, :stop], "manhattan")


@faulty("jaccard", "none", dtype="bool")
def last_set_of_a_ragged_scan_repeats_the_one_before(x, y):
    out = right(x, y, "jaccard")
    if len(x) == 1 and len(y) > 32 and len(y) % 4 == 3 and x.shape[1] >= 64:
        out[:, -1] = out[:, -2]
    return out


@faulty("cosine", "none", dtype="float32")
def corner_of_the_last_whole_panel_is_stale(x, y):
    out = right(x, y, "cosine")
    if min(len(x), len(y)) > 64 and len(y) % 32 == 0 and x.shape[1] >= 64:
        out[-1, -1] = out[-1, -2]
    return out


# Lengths of series


@faulty("dtw", "none", dtype="float64")
def row_buffer_truncates_series_after_256_steps(x, y):
    return right(x, [b[:256] for b in y] if any(len(b) > 256 for b in y) else y, "dtw")


@faulty("dtw", "none", dtype="float32")
def wavefront_of_whole_warps_stops_one_step_early(x, y):
    if any(len(a) % 32 == 0 for a in x):
        x = [a[:-1] if len(a) % 32 == 0 else a for a in x]
    return right(x, y, "dtw")
