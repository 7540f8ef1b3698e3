"""What memory is made of: names, times, documents, records and revisions. No I/O here."""
