"""The energy of each epoch and step of a PyTorch loop, with a row for each in steps.csv."""

import torch
from torch.utils.data import DataLoader, TensorDataset

import joules


def main():
    device = "cuda" if torch.cuda.is_available() else "cpu"
    data = TensorDataset(torch.randn(2048, 256), torch.randint(10, (2048,)))
    loader = DataLoader(data, batch_size=64, shuffle=True, num_workers=2)
    model = torch.nn.Sequential(
        torch.nn.Linear(256, 1024), torch.nn.ReLU(), torch.nn.Linear(1024, 10)
    ).to(device)
    optimiser = torch.optim.SGD(model.parameters(), lr=0.1)

    with joules.Monitor(windows_csv="steps.csv") as monitor:
        steps = monitor.iterate(loader, "step", work=lambda batch: {"samples": len(batch[0])})
        for _ in range(3):
            with monitor.window("epoch") as epoch:
                for inputs, labels in steps:
                    outputs = model(inputs.to(device))
                    torch.nn.functional.cross_entropy(outputs, labels.to(device)).backward()
                    optimiser.step()
                    optimiser.zero_grad()
            print(epoch.result(wait=False))
    print(monitor.table())


if __name__ == "__main__":
    main()
