module example.com/shop

go 1.25.0

require example.com/money v1.4.0

require example.com/decimal v0.2.1 // indirect
