database:
  host: db
