port=8080
