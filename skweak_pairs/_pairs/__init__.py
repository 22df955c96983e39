"""Pairs and their items: holding, joining, comparing and splitting them."""

from .cells import likeness, quote, read_cells
from .folds import deal_items, split_off
from .identity import identify
from .items import blocks, count_items, is_frame, slices
from .pairs import Pairs, as_array, as_pairs, holds_pairs, item_rank, used_items
