"""Cards, rules, money and odds, independent of vision and the user interface."""
