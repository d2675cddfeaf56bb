#error no such feature
