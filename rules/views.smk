localrules:
    write_labels,
    write_utterances,
    write_splits,
    write_predictions,
    write_metrics,
    write_report,
    write_models,


use rule screen_utterances as write_labels with:
    input:
        unpack(inputs_of("labels_view")),
    output:
        output_of("labels_view"),
    log:
        log_of("labels_view"),
    threads: 1
    resources:
        mem_mb=more_on_retry(2000),
        runtime=more_on_retry(20),
    params:
        command=command_of("labels_view"),


use rule write_labels as write_utterances with:
    input:
        unpack(inputs_of("utterances_view")),
    output:
        output_of("utterances_view"),
    log:
        log_of("utterances_view"),
    params:
        command=command_of("utterances_view"),


use rule write_labels as write_splits with:
    input:
        unpack(inputs_of("splits_view")),
    output:
        output_of("splits_view"),
    log:
        log_of("splits_view"),
    params:
        command=command_of("splits_view"),


use rule write_labels as write_predictions with:
    input:
        unpack(inputs_of("predictions_view")),
    output:
        output_of("predictions_view"),
    log:
        log_of("predictions_view"),
    params:
        command=command_of("predictions_view"),


use rule write_labels as write_metrics with:
    input:
        unpack(inputs_of("metrics_view")),
    output:
        output_of("metrics_view"),
    log:
        log_of("metrics_view"),
    params:
        command=command_of("metrics_view"),


use rule write_labels as write_report with:
    input:
        unpack(inputs_of("report_view")),
    output:
        report(output_of("report_view"), category=experiment_of, labels={"item": "the whole report"}),
        report(
            directory(in_results("store/views/{key}/figures")),
            patterns=["{name}.svg"],
            category=experiment_of,
            labels={"item": "{name}"},
        ),
    log:
        log_of("report_view"),
    params:
        command=command_of("report_view"),


use rule write_labels as write_models with:
    input:
        unpack(inputs_of("models_view")),
    output:
        output_of("models_view"),
    log:
        log_of("models_view"),
    params:
        command=command_of("models_view"),
