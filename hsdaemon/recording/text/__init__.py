"""Tables in text files: plain CSV and TSV, and the exports of several makers."""
