"""Pairs and their items: holding, comparing and splitting them."""

from .columns import column_ends, name_columns, occupied, sort_keys, unlinked_columns
from .copies import (
    FEW_ITEMS,
    are_names,
    fingerprint,
    identify,
    item_codes,
    merge_copies,
    originals_of,
    recurring_items,
)
from .folds import assign_folds, deal_items, split_off
from .inputs import (
    as_pairs,
    distinct_index,
    holds_pairs,
    named_pairs,
    names_of,
    text_pairs_advice,
)
from .pairs import Pairs
from .pool import (
    for_taught_items,
    is_taught,
    needed_items,
    pool_beside_baselines,
    pool_of,
    random_rows,
    sample_items,
    with_items,
)
from .rows import JUDGEMENT, SHARE, Mentions, Rows, number_judgements, standard_form
