"""Why a clustering has its score: the report and its plots."""
