"""Every system of the book on the same trials, beside a pretrained encoder (chapter 15)."""

import pandas as pd

from svbook.paths import BOOK_DIRECTORY
from svbook.tables.files import results


def read_system_history() -> pd.DataFrame:
    """Return the table ``recognisers``, followed by Resemblyzer's rows for the same trials."""
    rows, trial_columns = results("recognisers"), ["corpus", "protocol", "channel"]
    reference = pd.read_csv(BOOK_DIRECTORY / "encoder.csv")
    reference = reference.merge(rows[trial_columns].drop_duplicates())
    return pd.concat([rows, reference], ignore_index=True)
