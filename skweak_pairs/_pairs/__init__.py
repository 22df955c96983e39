"""Pairs and their items: holding, joining, comparing and splitting them."""

from .bulk import numbers_in, read_distinct
from .cells import normal_form, quote, read_cells
from .columns import (
    as_matrix,
    column_ends,
    name_columns,
    occupied,
    sort_keys,
    unlinked_columns,
)
from .copies import FEW_ITEMS, merge_copies, originals_of, recurring_items
from .fingerprint import fingerprint
from .folds import assign_folds, split_off
from .frames import (
    column_as_floats,
    column_values,
    frame_columns,
    how_to_convert,
    is_numeric,
    numeric_frame,
    written_numbers,
)
from .identity import identify
from .inputs import as_pairs, distinct_index, holds_pairs, text_pairs_advice
from .items import (
    as_array,
    blocks,
    count_items,
    is_frame,
    item_rank,
    kept_items,
    slices,
    used_items,
)
from .marks import is_labelled, read_labels, read_truths
from .metadata import for_taught_items
from .pairs import Pairs
from .pool import (
    is_taught,
    needed_items,
    pool_of,
    random_rows,
    sample_items,
    with_items,
)
from .raters import number_raters, refuse_lookalikes, renumber
from .rows import Rows, standard_form
