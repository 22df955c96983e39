"""People's tables: cells, ids, ratings and sheets. Nothing here knows of a model."""

from .cells import fold, normal_form, quote, read_column, refuse_rows
from .join import (
    Catalogue,
    column_name,
    locate,
    named_column,
    read_items,
    refuse_unused_id_column,
)
from .marks import (
    as_ids,
    check_length,
    is_labelled,
    number_raters,
    read_labels,
    read_raters,
    read_truths,
)
from .sheets import is_sheet
