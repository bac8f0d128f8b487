"""The methods that find a bound, and the choice among them."""
