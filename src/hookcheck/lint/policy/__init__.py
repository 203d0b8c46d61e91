"""The project's choices: severities, allowances, suppression comments and the selection of rules."""
