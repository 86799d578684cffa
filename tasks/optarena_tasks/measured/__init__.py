"""Measured landscapes: proteins, RNA, DNA and reaction screens, each scored by lookup."""
