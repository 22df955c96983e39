"""People's tables: cells, ids, ratings and sheets. Nothing here knows of a model."""

from .cells import fold, is_rounded, normal_form, quote
from .column import Column, read_column
from .items import find_items, locate, read_items
from .join import (
    column_name,
    named_column,
    refuse_unused_id_column,
)
from .marks import is_labelled, read_labels, read_suggested, read_truths
from .raters import as_ids, number_raters, read_raters
from .sheets import is_sheet
