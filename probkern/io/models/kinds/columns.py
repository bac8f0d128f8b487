"""How encoders, and notices about columns, are stored."""

from ..kind import Codes, Kind

KINDS = {
    "number_encoder": Kind(
        "probkern.columns.encoders:NumberEncoder", "name knots shares has_gaps is_serial decimal"
    ),
    "category_encoder": Kind(
        "probkern.columns.encoders:CategoryEncoder", "name categories has_gaps"
    ),
    "guess_encoder": Kind("probkern.columns.encoders:GuessEncoder", "name categories has_gaps"),
    "text_encoder": Kind("probkern.columns.encoders:TextEncoder", "name ngrams dense common_words"),
    "ngrams": Kind("probkern.columns.texts.ngrams:NGrams", "terms idf"),
    "latent_axes": Kind("probkern.columns.texts.ngrams:LatentAxes", "axes"),
    "embedding": Kind("probkern.columns.texts.embedding:Embedding", "embedder mean spread"),
    "embedder": Kind("probkern.columns.texts.embedding:Embedder", "model probe"),
    "words_encoder": Kind("probkern.columns.encoders:WordsEncoder", "name words"),
    # Format 1 alone has this kind, for all three.
    "column": Kind(
        "probkern.io.models.format_1:column", "name kind use values knots shares gaps serial"
    ),
    "design": Kind("probkern.columns.design.matrix:Design", "names named terms imputer"),
    "imputer": Kind("probkern.columns.design.imputation:Imputer", "means precision"),
    "number_term": Kind(
        "probkern.columns.design.numbers:NumberTerm", "name centre spread knots scores decimal"
    ),
    "date_term": Kind(
        "probkern.columns.design.dates:DateTerm", "name centre spread periods day_first"
    ),
    "category_term": Kind("probkern.columns.design.texts:CategoryTerm", "encoder"),
    "text_term": Kind("probkern.columns.design.texts:TextTerm", "name ngrams latent"),
    "not_a_number": Kind("probkern.columns.notices:NotANumber", "column text row count"),
    "several_units": Kind("probkern.columns.notices:SeveralUnits", "column units"),
    "merged_spellings": Kind("probkern.columns.notices:MergedSpellings", "column spellings values"),
}

CODES = {
    "column_type": Codes(
        "probkern.columns.column_types:ColumnType",
        "number=NUMBER category=CATEGORY free_text=FREE_TEXT date=DATE empty=EMPTY "
        "constant=CONSTANT identifier=IDENTIFIER unique_text=UNIQUE_TEXT",
    ),
}
