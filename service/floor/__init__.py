"""Many tables: the central ledger, forwarding to it, and batch audit."""
