"""The file formats that are not tables. A reader takes bytes and `Options`, and gives a `Reading`."""
