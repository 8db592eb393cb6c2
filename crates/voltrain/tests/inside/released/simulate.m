function y = simulate(model, u)
    [N, P] = size(u);
    y = repmat([model.outputs.offset], N, 1);
    for part = model.parts(:)'
        x = zeros(N, P * part.memory);
        for k = 0:P * part.memory - 1
            p = mod(k, P) + 1;
            lag = part.delays(p) + floor(k / P);
            x(lag + 1:N, k + 1) = (u(1:N - lag, p) - part.offsets(p)) / part.scales(p);
        end
        if ~isempty(part.filters), x = x * reshape(part.filters, size(x, 2), []); end
        row = [ones(N, 1), x];
        for train = part.trains(:)'
            v = ones(N, 1);
            for core = flipud(train.cores(:))'
                pairs = row(:, 1:core.shape(2)) .* reshape(v, N, 1, []);
                v = reshape(pairs, N, []) * reshape(core.values, core.shape(1), []).';
            end
            columns = part.first_output + (1:size(v, 2));
            y(:, columns) = y(:, columns) + v;
        end
    end
end
