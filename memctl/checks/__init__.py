"""What `doctor` looks at in a store. Checking changes nothing; a repair is a separate step."""
